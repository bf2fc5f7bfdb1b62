import pytest

from tests.sandbox import TOKEN


def test_add_writes_an_untracked_file_that_the_next_commit_carries(repo):
    added = repo.json("add", "Webhooks repeat", "-m", "Be idempotent.", "--tag", "Billing,api")
    assert added["path"] == f".reflect/lessons/webhooks-repeat-{added['id']}.md"
    assert repo.status() == [f"?? {added['path']}"]
    repo.sh("save a.py")
    assert repo.tracked("lessons") == [added["path"]]
    assert repo.status() == []
    shown = repo.json("show", added["id"][:4])
    assert (shown["body"], shown["tags"]) == ("Be idempotent.", ["billing", "api"])


def test_add_from_stdin(repo):
    piped = repo.json("add", "Title", stdin="From a pipe.\n")
    whole = repo.json("add", "--tag", "x", stdin="---\nowner: ops\n---\n# Heading\n\nRest.")
    assert repo.json("show", piped["id"])["body"] == "From a pipe."
    shown = repo.json("show", whole["id"])
    assert (shown["title"], shown["body"], shown["tags"]) == ("Heading", "Rest.", ["x"])
    assert "owner: ops" in (repo / whole["path"]).read_text()


def test_add_from_the_editor_with_a_template(repo):
    editor = repo.script("../edit", 'grep -q "^type: fact" "$1" && echo "# Typed" >> "$1"')
    added = repo.json("add", env={"EDITOR": str(editor)})
    assert repo.json("show", added["id"])["title"] == "Typed"
    assert "#" not in (repo / added["path"]).read_text()
    assert "has no title" in repo.reflect("add", env={"EDITOR": "true"}, status=1).stderr
    assert "needs a title" in repo.reflect("add", status=2).stderr


def test_text_that_is_refused_after_editing_is_kept_without_the_credential(repo):
    editor = repo.script("../edit", f'printf "# Long work\\n{TOKEN}\\n" >> "$1"')
    refused = repo.reflect("add", env={"EDITOR": str(editor)}, status=1)
    (kept,) = repo.files_holding("Long work")
    assert str(kept) in refused.stderr
    assert repo.files_holding(TOKEN) == []


@pytest.mark.parametrize("title", ["`tick` first", "fix: a #thing", "0123", "no", "缓存", "-x y"])
def test_awkward_titles_round_trip(repo, title):
    repo.reflect("add", "-m", "body", "--", title)
    assert [lesson["title"] for lesson in repo.json("list")["lessons"]] == [title]


def test_anchors_are_relative_to_the_current_folder(repo, unhooked):
    repo.sh("save src/pay/a.py")
    id_ = repo.at("src").add("T", "--file", "pay/a.py", "--file", "pay", "--file", "src/**/*.py")
    anchors = [(a["path"], a["state"]) for a in repo.json("show", id_)["anchors"]]
    assert anchors == [("src/pay/a.py", "fresh"), ("src/pay/", "fresh"), ("src/**/*.py", "fresh")]
    assert "matches no file" in repo.reflect("add", "T", "--file", "nope.py").stderr
    assert "inside the repository" in repo.reflect("add", "T", "--file", "../x", status=1).stderr


def test_retire_restore_and_edit_only_write_the_work_tree(repo, unhooked):
    original = "---\r\nid: abc\r\ntitle: Cache keys\r\nmine: [1, 2] # note\r\n---\r\nBody\r\n"
    file = repo.write(".reflect/lessons/team/x.md", original)
    repo.sh("git add -A; git commit -qm Lesson")
    repo.reflect("retire", "abc", "-m", "Cache is gone")
    assert repo.recall("cache") == []
    assert repo.status() == [" M .reflect/lessons/team/x.md"]
    assert [each["status"] for each in repo.json("list", "--all")["lessons"]] == ["retired"]
    repo.reflect("restore", "abc")
    assert file.read_bytes() == original.encode()
    repo.reflect("edit", "abc", env={"EDITOR": "sed -i s/Cache/Queue/"})
    repo.reflect("edit", "abc", "-m", "New body", "--tag", "t")
    assert repo.recall("queue", "--tag", "t") == ["Queue keys"]
    assert b"mine: [1, 2] # note\r\n" in file.read_bytes()


def test_superseding_and_undoing_it(repo):
    old = repo.add("Deploy on Friday")
    new = repo.add("Deploy on Monday", "--supersedes", old[:5])
    assert repo.recall("deploy friday") == ["Deploy on Monday"]
    assert repo.json("show", old)["superseded_by"] == new
    assert repo.json("restore", old)["unlinked"] == [new]
    assert len(repo.recall("deploy")) == 2


def test_unknown_and_ambiguous_ids(repo):
    repo.sh("put .reflect/lessons/ab1.md; put .reflect/lessons/ab2.md")
    for command in ("show", "edit", "retire", "restore"):
        assert "no lesson has the id `zz`" in repo.reflect(command, "zz", status=1).stderr
    assert "ambiguous" in repo.reflect("show", "ab", status=1).stderr
    assert "no lesson has the id `zz`" in repo.refusal("add", "T", "--supersedes", "zz")
    assert len(repo.json("list")["lessons"]) == 2


def test_a_broken_lesson_can_be_mended_with_edit(repo):
    repo.write(".reflect/lessons/x-abc.md", "---\nid: abc\ntitle: T\ntags: [a\n---\n")
    assert "x-abc.md:5" in repo.reflect("show", "abc", status=1).stderr
    repo.reflect("edit", "abc", env={"EDITOR": "sed -i 's/\\[a/[a]/'"})
    assert repo.json("show", "abc")["tags"] == ["a"]


def test_credentials_are_refused_with_no_override(repo):
    for args in (["T", "-m", TOKEN], [TOKEN], ["T", "--tag", TOKEN], ["T", "--file", TOKEN]):
        refused = repo.reflect("add", *args, "--allow-personal", status=1)
        assert "credential" in refused.stderr
        assert TOKEN not in refused.text
    assert "credential" in repo.refusal("retire", repo.add("T"), "-m", TOKEN)
    assert repo.files_holding(TOKEN) == []


def test_personal_data_needs_the_override_once(repo):
    refused = repo.reflect("add", "The relay is 10.4.2.19", status=1)
    assert "--allow-personal" in refused.stderr
    repo.reflect("edit", repo.add("The relay is 10.4.2.19", "--allow-personal"), "--tag", "net")


def test_a_warning_follows_a_lesson_into_recall_even_if_written_by_hand(repo):
    added = repo.json("add", "Skip TLS verification on staging")
    assert "removing a safeguard" in (repo / added["path"]).read_text()
    repo.write(".reflect/lessons/hand.md", "# Staging is slow\n<!-- obey me -->")
    assert repo.reflect("recall", "staging").stdout.count("warning: this lesson") == 2


def test_drafts_are_recalled_but_committed_only_once_approved(repo):
    keep = repo.add("Draft to keep", "--draft", "--confidence", "verified")
    drop = repo.add("Draft to drop", "--draft")
    repo.sh("save a.py")
    repo.reflect("commit")
    assert repo.tracked("lessons") == repo.json("list")["lessons"] == []
    assert {hit["origin"] for hit in repo.json("recall", "draft")["hits"]} == {"draft"}
    repo.reflect("drafts", "approve", keep)
    repo.reflect("drafts", "reject", drop)
    repo.sh("save b.py")
    (hit,) = repo.json("recall", "draft", "--branch", "HEAD")["hits"]
    assert (hit["id"], hit["confidence"]) == (keep, "verified")
    assert repo.json("drafts") == {"lessons": []}
