import json

from tests.exchange.drafted import anchors, drafts

BEST = "Never share `pool.connect()` across a fork, because the children corrupt the socket"
NEXT = "Use `uv` instead of pip"
NOTES = f"""
## Layout
- `src/`: the code
- `tests/`: the tests
## Notes
- Added dark mode to the settings page
- {NEXT}
- {BEST}
"""


def titles(repo, *args):
    return [each["title"] for each in repo.json("drafts", *args)["lessons"]]


def test_the_best_come_first(fresh):
    fresh.write("AGENTS.md", NOTES)
    gone = {"type": "convention", "content": "Never call `old()`, as it fails", "files": ["old.py"]}
    fresh.write(".mulch/expertise/a.jsonl", json.dumps(gone))
    assert "drafts --best 20" in fresh.reflect("import").stdout.splitlines()[-1]
    assert titles(fresh, "--best", "9")[:2] == titles(fresh, "--best", "2") == [NEXT, BEST]
    assert len(fresh.reflect("drafts").stdout.splitlines()) == 5 + 1
    assert NEXT in fresh.in_terminal("drafts", "review", "--best", "1", typed="r\n")
    assert titles(fresh, "approve", "--best", "1") == [BEST]
    assert len(titles(fresh)) == 3


def test_one_failed_approval_stops_no_other(fresh):
    for name in "abc":
        fresh.write_draft(f"{name}.md", f"---\nid: {name}\ntitle: {name}\n---\n")
    fresh.write(".reflect/lessons/a.md", "---\nid: other\ntitle: Other\n---\n")
    said = fresh.reflect("drafts", "approve", "--all", status=1).text
    assert ("a.md exists already" in said, said.count("Approved")) == (True, 2)
    assert titles(fresh) == ["a"]


def test_best_is_refused_where_it_is_ambiguous(fresh):
    assert "not take --best" in fresh.reflect("drafts", "reject", "--best", "1", status=2).text
    assert (
        "not go with" in fresh.reflect("drafts", "approve", "--all", "--best", "1", status=2).text
    )


def test_a_draft_is_anchored_to_what_it_is_about(fresh):
    files = ["CHANGELOG.md", "src/cli.py", "src/db.py", "src/ui.py", "tests/test_db.py"]
    for path in files:
        fresh.write(path, "def open_pool(): ..." if "db" in path else "")
    record = {"type": "convention", "content": "open_pool is lazy", "files": files}
    fresh.write(".mulch/expertise/a.jsonl", json.dumps(record))
    fresh.reflect("import")
    assert anchors(drafts(fresh)["open_pool is lazy"]) == ["src/db.py"]
