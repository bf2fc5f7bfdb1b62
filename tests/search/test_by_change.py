import re

import pytest

from reflectgit.agent.notes import choose, context
from reflectgit.git.repo import Repo

CODE = "def first():\n    return 1\n\n\ndef second():\n    x = 2\n    return x\n"
RETRY = "session = make_session(retry_budget=RETRY_BUDGET, backoff=jitter)"


def lesson(repo, id_, title, anchor="", body=""):
    anchors = f"anchors: ['{anchor}']\n" if anchor else ""
    repo.write(f".reflect/lessons/{id_}.md", f"---\ntitle: {title}\n{anchors}---\n{body}")


def save(repo):
    repo.sh("git add -A; REFLECTGIT_DISABLE=1 git commit -qm Scenery")


def ids(repo, *args):
    return [hit["id"] for hit in repo.json("recall", *args)["hits"]]


def staged(repo, path, text):
    repo.write(path, text)
    repo.git("add", path)
    return ids(repo, "--staged", "--strict")


def noted(repo, paths=(), written=None, seen=()):
    return [note.entry.id for note in choose(Repo(repo / "."), [], paths, seen, written or {})]


@pytest.fixture
def crowded(in_process):
    repo = in_process
    repo.write("app.py", CODE)
    for number in range(12):
        lesson(repo, f"o{number}", f"Widget{number} keeps gasket{number} small", "app.py")
    lesson(repo, "retry", "make_session needs a retry_budget, and jitter in its backoff", "app.py")
    save(repo)
    return repo


def test_sharing_a_crowded_file_is_not_enough(crowded):
    assert staged(crowded, "app.py", f"{CODE}print(3)\n") == []
    assert len(ids(crowded, "--staged", "-n", "99")) == 13
    assert len(ids(crowded, "--file", "app.py", "-n", "99")) == 13
    assert noted(crowded, ["app.py"]) == []


@pytest.mark.parametrize("path", ["app.py", "elsewhere/net.py"])
def test_the_changed_lines_find_their_lesson_at_every_door(crowded, path):
    assert noted(crowded, written={path: RETRY}) == ["retry"]
    assert noted(crowded, written={path: RETRY}, seen=["retry"]) == []
    assert staged(crowded, path, f"{CODE}{RETRY}\n") == ["retry"]
    assert ids(crowded, "--staged")[0] == "retry"
    said = crowded.sh("git commit -qm Retry").stderr
    assert re.findall(r"(?m)^  (\w+)  ", said) == ["retry"]
    assert [each["id"] for each in crowded.json("review", "HEAD~1..HEAD")["relevant"]] == ["retry"]


def test_removed_lines_count_too(crowded):
    crowded.write("net.py", f"{RETRY}\n")
    save(crowded)
    assert staged(crowded, "net.py", "") == ["retry"]


def test_only_the_symbol_that_changes_brings_its_lesson(repo):
    repo.write("app.py", CODE)
    lesson(repo, "a", "Callers rely on it", "app.py::first")
    lesson(repo, "b", "Mind the order", "app.py::second")
    save(repo)
    assert staged(repo, "app.py", CODE.replace("1", "3")) == ["a"]
    assert staged(repo, "app.py", "import os\n" * 9 + CODE.replace("    return x\n", "")) == ["b"]
    assert staged(repo, "app.py", CODE.partition("\n\n\n")[2]) == ["a"]
    assert staged(repo, "app.py", f"{CODE}\n\nY = 1\n") == []


def test_the_folder_where_a_rule_holds_does_not_bring_it_up(in_process):
    repo = in_process
    lesson(repo, "fact", "Ask before editing", "src/")
    lesson(repo, "rule", "Log instead\nforbid: print(", "src/")
    save(repo)
    assert noted(repo, ["src/app.py"]) == ["fact"]


def test_a_busy_file_needs_words_in_a_large_store_but_not_in_a_small_one(in_process):
    repo = in_process
    lesson(repo, "a", "Ask before editing", "busy.py")
    repo.sh("for n in 1 2 3 4; do REFLECTGIT_DISABLE=1 save busy.py $n; done")
    assert staged(repo, "busy.py", "5") == ["a"]
    for number in range(30):
        lesson(repo, f"o{number}", f"Widget{number}", "other.py")
    assert ids(repo, "--staged", "--strict") == []
    assert noted(repo, ["busy.py"]) == ["a"]


def test_a_commit_is_silent_unless_it_has_news(repo):
    lesson(repo, "a", "Ask before editing", "base.txt")
    save(repo)
    assert repo.sh("save other.py").text == ""
    assert "Ask before editing" in repo.sh("save base.txt one").text
    assert repo.sh("save base.txt two").text == ""
    assert staged(repo, "base.txt", "three") == ["a"]
    repo.configure("[hooks]\nverbose = true")
    assert "below the review floor" in repo.sh("save other.py again").text


def test_a_note_quotes_the_passage_that_matches(in_process):
    filler = "Nothing of note happens here. " * 120
    body = f"{filler}\n\nPgbouncer drops prepared statements in transaction mode.\n\n{filler}"
    lesson(in_process, "a", "Database pooling", body=body)
    notes = choose(Repo(), ["why does pgbouncer drop my prepared statements?"], [], [])
    assert "Database pooling: …Pgbouncer drops prepared" in context(notes, False, 0)


def test_words_that_stand_together_outrank_the_same_words_scattered(repo):
    filler = "filler " * 250
    lesson(repo, "apart", "One", body=f"pgbouncer {filler} prepared {filler} statement")
    lesson(repo, "together", "Two", body=f"{filler} pgbouncer prepared statement {filler}")
    assert ids(repo, "pgbouncer prepared statement") == ["together", "apart"]
