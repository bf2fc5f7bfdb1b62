"""No command damages text, and an id means the same in every store."""

import pytest

FILE = ".reflect/lessons/x.md"
MIXED = "---\nid: x1\ntitle: Café\n---\ndon".encode() + b"\x92t\n"
CUT_SHORT = "---\nid: x1\ntitle: 清理缓存\n---\n先清理".encode()[:-1]
LEGACY = {
    "cp1252": "Don’t retry a naïve call",
    "cp1251": "Очередь пуста ночью",
    "cp1250": "Kolejka jest pusta późną nocą",
    "cp932": "夜間はキューが空になります",
    "gb18030": "部署之前必须先清理缓存",
    "cp949": "배포하기 전에 캐시를 비우세요",
    "utf-16-be": "Größe der Warteschlange",
}


def test_a_file_that_would_lose_a_byte_is_read_and_never_rewritten(repo):
    file = repo.write(FILE, CUT_SHORT)
    assert repo.json("show", "x1")["title"] == "清理缓存"
    for command in (["retire"], ["edit", "--tag", "a"]):
        assert f"{FILE} is not valid UTF-8: line 5" in repo.refusal(*command, "x1")
    assert file.read_bytes() == CUT_SHORT
    assert "warning: is not valid UTF-8" in repo.reflect("check").stdout


def test_a_file_of_mixed_encodings_keeps_its_bytes_and_is_named(repo):
    file = repo.write(FILE, MIXED)
    repo.reflect("retire", "x1")
    assert file.read_bytes().replace(b"status: retired\n", b"") == MIXED
    assert "is not UTF-8" in repo.reflect("check").stdout


def test_lessons_are_read_in_their_encodings(repo):
    for name, title in LEGACY.items():
        repo.write(f".reflect/lessons/{name}.md", f"# {title}\n".encode(name))
    assert {each["title"] for each in repo.json("list")["lessons"]} == set(LEGACY.values())
    told = repo.reflect("check").stdout
    for name in LEGACY:
        assert f"{name}.md:1: warning: is not UTF-8, and is read as {name.upper()}." in told


def test_imports_the_config_and_predictions_are_read_in_theirs(repo):
    words = "Очередь пуста ночью, не запускайте миграции"
    repo.write("notes/queue.md", f"# {words}\n\n{words}.\n".encode("cp1251"))
    assert [each["title"] for each in repo.json("import", "notes")["drafts"]] == [words]
    config = f"[risk.signals.x]\npattern = 'queue'\nreason = '{words}'\n"
    repo.write(".reflect/config.toml", config.encode("cp1251"))
    repo.sh("echo 'queue = 1' > a.py; git add a.py")
    assert words in repo.reflect("risk").stdout
    repo.reflect("predict", words, "--confidence", "0.9")
    (file,) = (repo / ".reflect/hypotheses").iterdir()
    file.write_bytes(file.read_text(encoding="utf-8").encode("cp1251"))
    assert words in repo.reflect("predict").stdout
    assert repo.reflect("check").stdout.count("is read as CP1251") == 2


def test_a_file_in_a_legacy_encoding_keeps_its_bytes(repo):
    data = "---\r\nid: x1\r\ntitle: Очисти кэш\r\n---\r\nСначала.\r\n".encode("cp1251")
    file = repo.write(FILE, data)
    assert "cannot hold the character U+2192" in repo.refusal("retire", "x1", "-m", "a → b")
    repo.reflect("retire", "x1")
    assert b"status: retired\r\n" in file.read_bytes()
    repo.reflect("restore", "x1")
    assert file.read_bytes() == data
    assert "is read as CP1251" in repo.reflect("check").stdout


def test_an_approved_draft_keeps_its_bytes(repo):
    data = "---\nid: x1\n---\nОчисти кэш перед выкладкой\n".encode("cp1251")
    repo.write(".git/reflect/drafts/x.md", data)
    repo.reflect("drafts", "approve", "x1")
    assert [file.read_bytes() for file in (repo / ".reflect/lessons").iterdir()] == [data]


@pytest.mark.slow
def test_an_export_writes_no_question_mark_for_a_character(repo):
    file = repo.write("AGENTS.md", b"Caf\xe9\n")
    repo.add("Old → new")
    assert "AGENTS.md is not in UTF-8" in repo.refusal("export", "AGENTS.md")
    assert file.read_bytes() == b"Caf\xe9\n"


@pytest.mark.slow
def test_fixing_anchors_keeps_notes_and_goes_on_past_a_file_it_cannot_write(repo, unhooked):
    anchors = b"anchors:\n  - path: a.py # the entry\n    Why: it starts here\n---\n"
    kept = repo.write(FILE, b"---\ntitle: a\n" + anchors)
    repo.write(".reflect/lessons/bad.md", "---\ntitle: 清\n".encode() + anchors + b"\xe6")
    repo.sh("git add .reflect; save a.py 'print(1)'; git mv a.py b.py; git commit -qm Move")
    said = repo.reflect("check", "--fix", status=1).stdout
    assert "was not fixed: .reflect/lessons/bad.md is not valid UTF-8" in said
    for part in ("path: b.py", "# the entry", "Why: it starts here"):
        assert part in kept.read_text()


def test_a_list_given_to_a_repeatable_option(repo):
    options = ["--tag", '["billing","ledger"]', "--tag", "[a, b]", "--file", "['base.txt']"]
    path = repo.json("add", "T", *options, "--forbid-command", '["npm", "yarn"]')["path"]
    for part in ("[billing, ledger, a, b]", "path: base.txt", "  - npm\n  - yarn\n"):
        assert part in (repo / path).read_text()
    assert "Repeat the flag" in repo.refusal("add", "T", "--forbid", '["a", "b"]')


def test_adding_and_checking_say_what_is_not_read(repo):
    said = repo.reflect("add", stdin="---\ntitle: T\nProtects: gen/\n---\n").stderr
    assert "the key `Protects` is not read. Did you mean `protect`?" in said
    assert "warning: the key `Protects` is not read" in repo.reflect("check").stdout


def test_too_long_an_input_is_not_called_a_lesson(repo):
    said = repo.refusal("assess", "--input", "-", stdin="y\n" * 200_000)
    assert "standard input is larger than the limit" in said


@pytest.mark.parametrize("where", [["--scope", "user"], ["--draft"]])
def test_a_private_lesson_is_superseded_and_restored(repo, where):
    old = repo.add("Deploy on Friday", "--forbid-command", "deploy", *where)
    new = repo.add("Deploy on Monday", "--supersedes", old)
    assert repo.recall("deploy") == ["Deploy on Monday"]
    repo.reflect("guard", "--command", "deploy")
    repo.reflect("check")
    link = repo.json("show", new)["supersedes"][0]
    assert repo.json("restore", link)["unlinked"] == [new]
    assert "Deploy on Friday" in repo.recall("deploy")
    repo.reflect("guard", "--command", "deploy", status=1)


def test_a_link_into_another_store_spares_the_teams_lesson_with_that_id(repo):
    repo.write(".reflect/lessons/deploy.md", "---\nforbid_command: deploy\n---\nDeploy by CI")
    repo.write(FILE, "---\nsupersedes: [org:deploy, user:deploy]\n---\nOther")
    assert repo.recall("deploy") == ["Deploy by CI"]
    repo.reflect("guard", "--command", "deploy", status=1)
    said = repo.reflect("add", "Mine", "--scope", "user", "--supersedes", "deploy").stderr
    assert "deploy is still served" in said


def test_a_passage_that_cannot_be_read_names_the_cause(repo):
    repo.write("big.py", "x = 1\n" * 800_000)
    repo.write("logo.png", b"\x89PNG\0")
    causes = {"big.py": "is larger than", "logo.png": "is not a text", "no.py": "does not exist"}
    for path, cause in causes.items():
        assert f"{path} {cause}" in repo.refusal("add", "T", "--file", f"{path}:1-2")


def test_a_goal_keeps_its_bytes(repo):
    title = "Очисти".encode("cp1251")
    file = repo.write(".reflect/goals/g.md", b"---\nid: g1\ntitle: %b\n---\n" % title)
    repo.reflect("goals", "skip", "g1", "-m", "Later")
    assert title in file.read_bytes()
    assert b"status: skipped" in file.read_bytes()
