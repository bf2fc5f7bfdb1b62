"""A lesson is lost only when someone removes it. Most of these run no hook, since none is needed."""

from functools import partial

import pytest

slow = partial(pytest.param, marks=pytest.mark.slow)

TITLE = "Walrus sleeps"
CARRY = "put a; git add -A; git commit -qm Carrier"
ON_BRANCH = f"git switch -qc t; {CARRY}; git switch -q main"
DELETE = "git rm -qr .reflect/lessons; git commit -qm Wrong"


def served(repo):
    return [(hit["title"], hit["origin"]) for hit in repo.json("recall", "walrus")["hits"]]


@pytest.mark.parametrize(
    "script",
    [
        "git clean -xfdq",
        f"{CARRY}; git reset -q --hard HEAD~",
        f"{CARRY}; git revert -n HEAD; git commit -qm 'Back out'",
        slow(f"{ON_BRANCH}; git merge -q t; git revert --no-edit HEAD"),
        slow("put .reflect/lessons/x.md; git add .reflect/lessons/x.md; git clean -fq"),
        slow(f"git switch -q --detach; {CARRY}; git switch -q main"),
        slow(f"{CARRY}; git reset -q --hard HEAD~; rm -r .git/logs; git gc -q --prune=now"),
    ],
)
def test_a_vanished_lesson_is_a_draft_at_the_next_recall(repo, unhooked, script):
    repo.add(TITLE)
    repo.sh(script)
    before = repo.status()
    first = repo.reflect("recall", "walrus")
    assert first.stderr.splitlines() == [
        f'reflect: the lesson "{TITLE}" vanished, and is back as a draft: `git reflect drafts`'
    ]
    assert TITLE in first.stdout
    assert repo.reflect("recall", "walrus").stderr == ""
    assert served(repo) == [(TITLE, "draft")]
    assert repo.status() == before


@pytest.mark.parametrize(
    ("away", "drop"),
    [
        ("git stash -qu; put b; git stash -qu", "git stash drop -q 'stash@{1}'"),
        (f"{ON_BRANCH}; git pack-refs --all", "git branch -qD t"),
        slow("git add -A; git stash -q", "git stash clear"),
        slow(ON_BRANCH, "git branch -f t main"),
        slow(f"{ON_BRANCH}; git branch u t; git branch -qD t", "git branch -qD u"),
    ],
)
def test_it_waits_while_git_has_it(repo, unhooked, away, drop):
    repo.add(TITLE)
    repo.sh(away)
    assert served(repo) == []
    trace = repo / "../trace"
    repo.git("config", "--global", "trace2.normalTarget", trace)
    assert served(repo) == []
    assert "for-each-ref" not in trace.read_text()
    repo.sh(drop)
    assert served(repo) == [(TITLE, "draft")]


def test_it_outlives_its_worktree(repo, unhooked):
    repo.git("worktree", "add", "-q", "../tree")
    repo.at("../tree").add(TITLE)
    assert served(repo) == []
    repo.git("worktree", "remove", "--force", "../tree")
    assert served(repo) == [(TITLE, "draft")]
    assert repo.json("status")["elsewhere"] == 0


@pytest.mark.parametrize(
    "script",
    [
        f"{CARRY}; {DELETE}",
        slow(f"git switch -qc t; {CARRY}; {DELETE}; git switch -q main; git branch -qD t"),
        slow("git reflect retire .reflect/lessons/*; git clean -fdq"),
        slow("git clean -fdq; git reflect drafts reject --all"),
    ],
)
def test_what_was_removed_stays_gone(repo, unhooked, script):
    repo.add(TITLE)
    repo.sh(script)
    assert served(repo) == []
    # With no history left to say that it was removed, a copy that was kept would come back.
    repo.sh("git clean -fdq; git reset -q --hard $(git rev-list --max-parents=0 HEAD)")
    repo.sh("git reflog expire --expire=now --all; git gc -q --prune=now")
    assert served(repo) == []


@pytest.mark.slow
def test_so_does_what_an_amend_took_out(repo):
    repo.add(TITLE)
    repo.sh("save a; git rm -qr .reflect/lessons; git commit -q --amend --no-edit; save b")
    assert served(repo) == []


def test_the_draft_has_the_last_edit_and_goes_when_the_lesson_returns(repo, unhooked):
    repo.add("Walrus naps")
    repo.sh(
        "mv .reflect/lessons/* .reflect/lessons/moved.md; sed -i s/naps/sleeps/ .reflect/lessons/*"
    )
    assert served(repo) == [(TITLE, "repo")]
    repo.sh(f"{CARRY}; git reset -q --hard HEAD~")
    assert served(repo) == [(TITLE, "draft")]
    repo.sh("git reset -q --hard ORIG_HEAD")
    assert served(repo) == [(TITLE, "repo")]
    assert repo.draft_files() == []


@pytest.mark.slow
def test_a_handwritten_lesson_is_kept_once_it_is_committed(repo):
    repo.sh(f"save .reflect/lessons/w.md '# {TITLE}'; git reset -q --hard HEAD~")
    assert repo.sh("save b").stderr.count("is back as a draft") == 1
    repo.reflect("drafts", "approve", "--all")
    assert repo.status() == ["?? .reflect/lessons/w.md"]


@pytest.mark.slow
def test_a_rejected_draft_stays_gone_when_its_revert_is_amended(repo):
    repo.add(TITLE)
    repo.sh("save a; git revert --no-edit HEAD; git reflect drafts reject --all")
    repo.sh("git commit -q --amend -m 'Revert \"Change a\"'")
    assert served(repo) == []


def test_before_the_first_commit(fresh):
    fresh.reflect("init")
    fresh.add(TITLE)
    fresh.git("clean", "-fdq")
    assert served(fresh) == [(TITLE, "draft")]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1251", "# Очередь\n\nОчередь очищается каждую ночь.\n"),
        ("shift_jis", "# キュー\n\nキューは毎晩空になります。\n"),
        ("cp1252", "# Café\r\n\r\nLa file est vidée à minuit.\r\n"),
    ],
)
@pytest.mark.parametrize(
    "loss", ["git switch -q main; git branch -qD t", slow("git reset -q --hard HEAD~")]
)
def test_a_lesson_in_a_legacy_encoding_comes_back_with_its_own_bytes(repo, encoding, text, loss):
    repo.sh("git switch -qc t")
    file = repo.write(".reflect/lessons/queue.md", text.encode(encoding))
    repo.sh(f"git add -A; git commit -qm Lesson; {loss}")
    assert [draft["id"] for draft in repo.json("drafts")["lessons"]] == ["queue"]
    body = text.splitlines()[-1]
    assert [body.encode(encoding) in draft.read_bytes() for draft in repo.draft_files()] == [True]
    repo.reflect("drafts", "approve", "queue")
    assert body.encode(encoding) in file.read_bytes() or body.encode() in file.read_bytes()
