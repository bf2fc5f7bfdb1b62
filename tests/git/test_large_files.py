"""A huge file is counted and checked in little memory, and costs the other files nothing."""

import json
import random
import sys
from collections import Counter

import pytest

from reflectgit.git import large_files
from reflectgit.git.change import FileVersion
from reflectgit.git.repo import Repo
from tests.sandbox import PROJECT

# Kilobytes. The promise is 200,000, and the rest is room to grow.
LIMIT = "ulimit -v 180000" if sys.platform == "linux" else "true"
ROWS = "seq 2700000"  # 20 MB, for which git's own diff takes over 300 MB
ONE_LINE = f"{ROWS} | tr '\\n' ' '"

# What is committed first, the change, the lines that it adds and removes, and the violations.
CASES = {
    "appended": (f"{ROWS} > d", "echo 'print(2)' >> d", 1, 0, [("d", 2_700_001)]),
    "added": ("true", f"({ROWS}; echo 'print(2)') > d", 2_700_001, 0, [("d", 2_700_001)]),
    "deleted": (f"{ROWS} > d", "rm d", 0, 2_700_000, []),
    "edited all over": (
        f"(echo 'print(0)'; {ROWS}) > d",
        "sed -e 's/000$/x/' -e 's/^1234567$/print(2)/' d > e; mv e d",
        *(2_701, 2_701, [("d", 1_234_568)]),
    ),
    "rewritten": (f"{ROWS} > d", "seq 3000001 5500000 > d", 2_500_000, 2_700_000, []),
    "renamed": (f"{ROWS} > d", "git mv d e; echo 'print(2)' >> e", 1, 0, [("e", 2_700_001)]),
    "ten million lines": (
        "yes | head -n 10000000 > d",
        "echo 'print(2)' >> d",
        *(1, 0, [("d", 10_000_001)]),
    ),
    "one line": (f"{ONE_LINE} > d", "echo 'print(2)' >> d", 1, 1, [("d", 1)]),
    "binary": (f"{ROWS} | tr 0-3 '\\0-\\3' > d", "echo 'print(2)' >> d", 0, 0, []),
    "several": (
        f"for n in 1 2 3; do (echo $n; {ROWS}) > d$n; done",
        "for n in 1 2 3; do echo more >> d$n; done; echo 'print(2)' >> d2",
        *(4, 0, [("d2", 2_700_003)]),
    ),
    "git must diff it": (
        f"{ROWS} > d; echo 'd diff' > .gitattributes",
        "echo 'print(2)' >> d",
        *(1, 0, [("d", 2_700_001)]),
    ),
    "just under the size": (
        "seq 2000000 | cut -c 7- > d",
        "(echo x; cat d; echo 'print(2)') > e; mv e d",
        *(2, 0, [("d", 2_000_002)]),
    ),
    "code just under the size": (
        "seq 590000 > d.sql",
        "echo 'print(2)' >> d.sql",
        *(1, 0, [("d.sql", 590_001)]),
    ),
}
QUICK = ("appended",)
EVERY_COMMAND = ("appended", "added", "renamed")


def limited(repo, script):
    return repo.sh(f"{LIMIT}; {script}")


def places(violations):
    return [(each["path"], each["line"]) for each in violations]


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=() if n in QUICK else pytest.mark.slow) for n in CASES]
)
def test_every_check_holds_beside_a_huge_file(repo, name):
    before, change, added, deleted, broken = CASES[name]
    repo.configure("[risk]\nlarge_lines = 1")
    repo.sh(f"{before}; git add -A; REFLECTGIT_DISABLE=1 git commit -q --allow-empty -m Data")
    repo.add("No prints", "--forbid", "print(")
    repo.reflect("commit")
    repo.sh(f"{change}; put auth.py 'print(1)'")
    size, broken = f"({added + deleted + 1:,} line", [("auth.py", 1), *broken]

    if name in EVERY_COMMAND:
        limited(repo, f"echo '{{}}' | '{PROJECT / 'hooks/reflect-stop'}'")
        [captured] = repo.queued()
        assert size in captured["risk"]["reason"]
    said = limited(repo, "git add -A; git commit -qm More").text
    assert "skipped" not in said
    assert size in said and all(f"{path}:{line}" in said for path, line in broken)
    assert "auth.py" in repo.named()[0]
    if name not in EVERY_COMMAND:
        return
    assert "skipped" not in limited(repo, "git commit -q --amend -m Again").text
    assert "auth.py" in repo.named()[0]

    def answer(command):
        return json.loads(limited(repo, f"git reflect {command} --json").stdout)

    assert size in answer("risk HEAD")["reason"]
    assert size in answer("risk --each HEAD~1..HEAD")["reason"]
    assert places(answer("review HEAD")["violations"]) == broken
    found = limited(repo, "git reflect backtest --range HEAD~1..HEAD").stdout
    assert all(f"{path}:{line}" in found for path, line in broken)


@pytest.mark.slow
def test_long_source_files_leave_the_others_their_signals(repo):
    repo.sh("for n in 1 2 3; do seq $n 590000 > d$n.sql; done; git add -A")
    repo.sh("REFLECTGIT_DISABLE=1 git commit -qm Data")
    repo.sh("for n in 1 2 3; do echo 'DROP TABLE a;' >> d$n.sql; done")
    repo.sh("put z.py 'get(url, verify=False)'; git add -A")
    assert {"d1.sql", "z.py"} <= {each["path"] for each in repo.json("risk")["signals"]}
    signals = json.loads(limited(repo, "git reflect risk --json").stdout)["signals"]
    assert "z.py" in [each["path"] for each in signals]


def test_attributes_waivers_and_line_ends_count_as_in_a_small_file(repo, unhooked):
    rule = repo.add("No event log", "--forbid", "log(event)")
    repo.sh("git add -A; git commit -qm Rule")
    rows = "a row of a table,1\r\n" * 125_000
    waived = f"reflect-allow: {rule}\r\nlog(event)\r\nreflect-allow: {rule}\r\n"
    repo.write("a.csv", f"{waived}{rows}log(event)\r\n{rows}log(event)")
    repo.write("b.png", f"\0{rows}{rows}log(event)")
    repo.write("cut.txt", "x" * (5 * 1024 * 1024 - 4) + "log(event)\n")
    repo.write("marked.csv", f"{rows}{rows}log(event)\n")
    repo.write(".gitattributes", "marked.csv -diff\n")
    repo.sh("git add -A; git commit -qm Add")
    found = repo.json("review", "HEAD")
    assert places(found["violations"]) == [
        *(("a.csv", 125_004), ("a.csv", 250_005), ("cut.txt", 1), ("marked.csv", 250_001))
    ]
    assert places(found["waived"]) == [("a.csv", 2)]
    assert "a very large diff (250,007 lines" in found["risk"]["reason"]


def test_the_marked_lines_are_the_surplus_of_each_version(repo):
    opened, chance = Repo(repo.root), random.Random(1)
    words = [b"a\n", b"b\n", b"\n", b"c\r\n", b"d" * 300_000 + b"\n", b"d" * 600_000 + b"\n"]
    for _ in range(25):
        sides = [chance.choices(words, k=chance.randrange(6)) for _ in range(2)]
        for lines in sides:
            lines += chance.choice([[], [], [b"a"], [b"d" * 300_000]])
        blobs = (opened.run("hash-object", "-w", "--stdin", stdin=b"".join(s)) for s in sides)
        marked = large_files.compare(opened, *(FileVersion("f", b.decode().strip()) for b in blobs))
        for lines, other, marks in zip(sides, reversed(sides), marked, strict=True):
            found = Counter(line for line, mark in zip(lines, marks, strict=True) if mark)
            assert found == Counter(lines) - Counter(other)
