import json

import pytest

from reflectgit.store import config
from tests.risks.signals import signal_cases

UNSAFE = "import requests\n\nrequests.get(url, verify=False)\n"
SIGNAL = {
    "surface": "auth",
    "weight": 0.9,
    "path": "src/fetch.py",
    "line": 3,
    "reason": "switches off certificate checks",
    "name": "certificate-check-off",
}


def raised(repo, *args):
    return [(s["name"], s["path"], s["line"]) for s in repo.json("risk", *args)["signals"]]


def stage(repo, path, content):
    repo.write(path, content)
    repo.git("add", "-A")


def test_each_small_diff_raises_exactly_its_signal():
    cases = signal_cases.read("signals.txt")
    assert [(case, case.raised()) for case in cases if case.raised() != case.expected] == []
    assert sum(bool(case.expected) for case in cases) >= 100
    assert sum(not case.expected for case in cases) >= 100


def test_the_index_the_records_a_range_and_each_commit_agree(repo):
    repo.write("src/fetch.py", UNSAFE)
    repo.stop()
    assert [record["signals"] for record in repo.queued()] == [[SIGNAL]]
    repo.git("add", "-A")
    repo.write("src/fetch.py", "# only the index counts\n")
    staged = repo.json("risk")
    assert staged["signals"] == [SIGNAL]
    assert staged["needs_review"]
    assert staged["reason"] == "src/fetch.py:3 switches off certificate checks"
    repo.git("commit", "-qm", "Fetch")
    assert repo.records()[0]["signals"] == repo.json("risk", "HEAD")["signals"] == [SIGNAL]
    for _ in ("computed", "cached"):
        rows = repo.reflect("risk", "--each", "--json").stdout.splitlines()
        assert [json.loads(row)["signals"] for row in rows] == [[SIGNAL], []]
    repo.configure("[risk.signals]\ncertificate-check-off = false", commit=False)
    assert "needs review" not in repo.reflect("risk", "--each").stdout


@pytest.mark.parametrize(
    "saved",
    [UNSAFE.replace("\n", "\r\n").encode("utf-8-sig"), UNSAFE.encode("utf-16"), f"{UNSAFE}#\0"],
)
def test_how_a_file_is_saved_hides_nothing(repo, saved):
    repo.write(".gitattributes", "* binary\n")
    stage(repo, "src/fetch.py", saved)
    assert repo.json("risk")["signals"] == [SIGNAL]


@pytest.mark.usefixtures("unhooked")
def test_a_rename_raises_nothing_unless_a_test_becomes_product_code(repo):
    repo.write("a.py", UNSAFE)
    repo.write("tests/helper.py", "import os\nos.system(command)\n")
    repo.sh("git add -A; git commit -qm Add; git mv a.py b.py; git mv tests/helper.py helper.py")
    assert raised(repo) == [("shell-from-text", "helper.py", 2)]


@pytest.mark.usefixtures("unhooked")
def test_a_team_adds_its_own_signals(repo):
    repo.write("pay/a.py", "audit(order)\nkeep = 1\neval(old)\n")
    repo.git("add", "-A")
    repo.configure(
        "[risk.signals]\ntest_skipped = 0.3\n"
        "[risk.signals.no-eval]\npattern = '(?i)\\beval\\('\nreason = 'evaluates text'\n"
        "[risk.signals.audit]\npattern = 'audit\\('\non = 'removed'\npaths = ['pay/**']\nweight = 1"
    )
    repo.write("test_a.py", "@pytest.mark.skip\ndef test_a(): pass\n")
    stage(repo, "pay/a.py", "keep = 1\nif keep:\n    eval(old)\n# eval(this)\neval(new)\n")
    assert raised(repo) == [
        ("audit", "pay/a.py", 1),
        ("no-eval", "pay/a.py", 5),
        ("test-skipped", "test_a.py", 1),
    ]
    assert "pay/a.py:5 evaluates text (no-eval)" in repo.reflect("risk").stdout


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[risk.signals]\ntests-skipped = false", "is not a built-in signal"),
        ("[risk.signals]\ntest-skipped = 'never'", "Write false, or a weight"),
        ("\n[risk.signals.x]\nreason = 'why'", "has no pattern"),
        ("\n[risk.signals.x]\npattern = 'a(?=b)'", "no look-around"),
        ('\n[risk.signals.x]\npattern = "\\beval"', "single quotes"),
        ("\n[risk.signals.x]\npattern = 'a'\nwieght = 1", "has `wieght`"),
        ("\n[risk.signals.test-skipped]\npattern = 'a'", "It takes weight, surface, reason"),
        ("[risk.signals]\ngate = 'block'", "is not a built-in signal"),
        ("[risk]\nsignals = false", "Under [risk.signals]"),
    ],
)
def test_a_bad_signal_is_reported_with_its_line(text, complaint):
    (problem,) = config.parse(text.encode()).problems
    assert complaint in problem.message
    assert problem.line == 2


def test_a_workflow_that_only_bumps_its_actions_counts_as_a_lock_file(repo, unhooked):
    path, steps = ".github/workflows/ci.yml", "steps:\n  - uses: {}\n"
    stage(repo, path, steps.format("actions/checkout@v3"))
    repo.git("commit", "-qm", "Add CI")
    surfaces = []
    for action in ("actions/checkout@main", "other/checkout@v4", "actions/checkout@v4.1 # new"):
        stage(repo, path, steps.format(action))
        surfaces.append(repo.json("risk")["surface"])
    assert surfaces == ["infra", "infra", "build"]
