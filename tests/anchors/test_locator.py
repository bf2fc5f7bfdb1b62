import shutil

import pytest

from tests.sandbox import PrivateFolder, Sandbox, make_env

HEAD = "import json\n\n\ndef parse(raw):\n    return json.loads(raw)\n\n\n"
TARGET = (
    "def handle(event, seen):\n    if event.id in seen:\n        return None\n    charge(event)\n"
)
TAIL = "\n\ndef refund(event):\n    amount = event.amount_in_cents\n    return gateway.refund(amount)\n"
SOURCE = HEAD + TARGET + TAIL
EDITED = SOURCE.replace("charge(event)", "charge(event, twice)")
ANCHORS = ("pay/a.py::handle", "pay/a.py:8-11", "pay/a.py")

# The files afterwards; then the state of the symbol, the lines and the path; then where they are.
CHANGES = {
    "elsewhere": (
        {"pay/a.py": "# new\n" + SOURCE.replace("raw", "data")},
        "fresh fresh fresh",
        "a",
    ),
    "white space": (
        {
            "pay/a.py": SOURCE.replace("    ", "\t")
            .replace(", seen", ",\n\n  seen")
            .replace("\n", "\r\n")
        },
        "fresh fresh fresh",
        "a",
    ),
    "reordered": ({"pay/a.py": HEAD + TAIL + "\n" + TARGET}, "fresh fresh fresh", "a"),
    "inside": ({"pay/a.py": EDITED}, "changed changed fresh", "a"),
    "deleted": ({"pay/a.py": HEAD + TAIL}, "gone gone fresh", "a"),
    "file deleted": ({"pay/b.py": "def other():\n    pass\n"}, "gone gone gone", "a"),
    "renamed": ({"pay/b.py": SOURCE}, "moved moved moved", "b"),
    "renamed and edited": ({"pay/b.py": SOURCE + "MORE = 1\n"}, "moved moved moved", "b"),
    "moved": (
        {"pay/a.py": HEAD + "from b import handle\n" + TAIL, "pay/b.py": "import x\n" + TARGET},
        "moved moved fresh",
        "b",
    ),
}


@pytest.fixture(scope="module")
def history(tmp_path_factory, scratch_path, initialised):
    folder = tmp_path_factory.mktemp("anchored")
    shutil.copytree(initialised, folder / "shop")
    shop = Sandbox(folder / "shop", make_env(folder / "home", scratch_path))
    shop.write("pay/a.py", SOURCE)
    shop.sh("git add -A; git commit -qm Source")
    shop.add("Idempotent", *(word for anchor in ANCHORS for word in ("--file", anchor)))
    shop.reflect("commit")
    assert shop.logged_errors() == ""
    return shop.root


@pytest.fixture
def anchored(repo, history):
    shutil.rmtree(repo.root)
    shutil.copytree(history, repo.root)
    repo.git("update-index", "-q", "--refresh")
    return repo


def change(repo, files):
    (repo / "pay/a.py").unlink()
    for path, text in files.items():
        repo.write(path, text)


def anchors(repo, *options):
    return repo.json("recall", "idempotent", *options)["hits"][0]["anchors"]


def states(repo, *options):
    return " ".join(anchor["state"] for anchor in anchors(repo, *options))


@pytest.mark.parametrize("name", CHANGES)
def test_states_in_the_work_tree_after_a_squash_and_at_depth_one(anchored, unhooked, name):
    files, expected, stem = CHANGES[name]
    assert states(anchored) == "fresh fresh fresh"
    anchored.sh("git switch -qc topic")
    change(anchored, files)
    assert states(anchored) == states(anchored) == expected
    assert anchors(anchored)[0]["path"] == anchors(anchored)[1]["path"] == f"pay/{stem}.py"

    anchored.sh(
        "git add -A; git commit -qm Change; git switch -q main; git merge -q --squash topic"
    )
    anchored.sh("git commit -qm Squash; git branch -qD topic")
    PrivateFolder(anchored).delete_caches()
    assert states(anchored, "--branch", "main") == expected
    assert anchored.recall("--file", f"pay/{stem}.py") == ["Idempotent"]

    anchored.sh("git clone -q --depth 1 file://$PWD ../shallow")
    without_old_blob = "changed changed fresh" if name == "deleted" else expected
    assert states(anchored.at("../shallow")) == without_old_blob


def test_a_statement_that_moves_into_a_python_block_has_changed(anchored, unhooked):
    anchored.sh("git switch -qc topic")
    change(anchored, {"pay/a.py": SOURCE.replace("    charge", "        charge")})
    assert states(anchored) == "changed changed fresh"
    anchored.sh("git commit -qam Indent")
    assert "Lessons made stale" in anchored.reflect("review").stdout
    anchored.reflect("confirm", anchored.json("list")["lessons"][0]["id"])
    assert states(anchored) == "fresh fresh fresh"


def test_a_failed_search_is_taken_up_when_the_code_turns_up(anchored):
    change(anchored, {"pay/a.py": HEAD + TAIL})
    assert states(anchored) == "gone gone fresh"
    anchored.write("new.py", TARGET)
    assert [(a["path"], a["lines"]) for a in anchors(anchored)[:2]] == [("new.py", [1, 4])] * 2
    assert "Idempotent" in anchored.sh("git add new.py; git commit -qm Half").stderr


def test_a_renamed_symbol_and_a_renamed_folder(anchored, unhooked):
    anchored.add("Folder", "--file", "pay/")
    change(anchored, {"pay/a.py": SOURCE.replace("handle", "receive")})
    assert (anchors(anchored)[0]["state"], anchors(anchored)[0]["symbol"]) == ("moved", "receive")
    anchored.sh("git commit -qam Symbol; git mv pay mid; git commit -qm One; git mv mid billing")
    assert sorted(anchored.recall("--file", "billing/a.py")) == ["Folder", "Idempotent"]


def test_a_twin_of_the_passage_does_not_hide_an_edit(repo):
    repo.write("a.txt", "one\nsame line here\ntwo\nsame line here\nthree\n")
    repo.add("Idempotent", "--file", "a.txt:4")
    repo.write("a.txt", "zero\none\nsame line here\ntwo\nsame line here\nthree\n")
    assert (states(repo), anchors(repo)[0]["lines"]) == ("fresh", [5, 5])
    repo.write("a.txt", "zero\none\nsame line here\ntwo\nsame line there\nthree\n")
    assert (states(repo), anchors(repo)[0]["lines"]) == ("changed", [5, 5])


def test_a_copy_that_was_there_all_along_is_not_where_the_code_went(repo, unhooked):
    for path in ("pay/a.py", "twin.py"):
        repo.write(path, SOURCE)
    repo.add("Idempotent", "--file", ANCHORS[0], "--file", ANCHORS[1])
    repo.sh("git add -A; git commit -qm Both")
    repo.write("pay/a.py", HEAD + TAIL)
    assert states(repo) == "gone gone"


def test_a_symbol_that_is_renamed_and_edited_has_changed(anchored):
    anchored.write("pay/a.py", EDITED.replace("handle", "receive"))
    assert (anchors(anchored)[0]["state"], anchors(anchored)[0]["symbol"]) == ("changed", "receive")


def test_anchors_typed_by_hand_mean_the_code_at_their_commit(repo, unhooked):
    repo.write("pay/a.py", SOURCE)
    repo.write(".reflect/lessons/a.md", f"---\nanchors: {', '.join(ANCHORS)}\n---\nIdempotent")
    assert states(repo) == "fresh fresh fresh"
    repo.sh("git add -A; git commit -qm Both")
    change(repo, {"pay/a.py": EDITED})
    assert states(repo) == "changed changed fresh"
    repo.sh("git checkout -q .; git mv pay/a.py b.py; git commit -qm Move")
    assert states(repo) == "moved moved moved"


def test_fix_rewrites_moves_and_confirm_accepts_changes(anchored):
    anchored.sh("git mv pay/a.py pay/b.py")
    assert len(anchored.json("check", "--fix")["fixed"]) == 3
    assert states(anchored) == "fresh fresh fresh"
    anchored.write("pay/b.py", EDITED)
    assert anchored.json("check", "--fix")["fixed"] == []
    anchored.reflect("confirm", anchored.json("list")["lessons"][0]["id"])
    assert states(anchored) == "fresh fresh fresh"


def test_a_stale_lesson_is_served_marked_and_lower(anchored):
    anchored.add("Idempotent", "--file", "pay/a.py::refund", "-m", "A longer text scores lower.")
    anchored.write("pay/a.py", EDITED)
    hits = anchored.json("recall", "idempotent")["hits"]
    assert [hit["anchors"][0]["state"] for hit in hits] == ["fresh", "changed"]
    assert "pay/a.py::handle (changed)" in anchored.reflect("recall", "idempotent").stdout


@pytest.mark.parametrize(
    ("anchor", "cause"),
    [
        ("pay/a.py::handel", "Did you mean `handle`"),
        ("pay/a.py:90-99", "ends at line 16"),
        ("pay/a.py:9-8", "not a range"),
        ("base.txt::x", "Anchor to lines"),
        ("nope.py::x", "nope.py does not exist"),
    ],
)
def test_an_anchor_to_nothing_is_refused(anchored, anchor, cause):
    assert cause in anchored.refusal("add", "T", "--file", anchor)
