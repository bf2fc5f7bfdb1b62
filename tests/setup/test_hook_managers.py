"""Beside the real hook managers, installed before us and after us."""

import os
import shutil
from itertools import product

import pytest

from tests.sandbox import git_version

FRAMEWORK_CONFIG = """\
repos:
- repo: local
  hooks:
  - id: theirs
    name: theirs
    language: system
    entry: sh -c 'echo >> ../ran'
    always_run: true
    require_serial: true
ci: {}
"""
LEFTHOOK_CONFIG = "pre-commit:\n  commands:\n    theirs:\n      run: echo >> ../ran\n"


def assert_both_run(repo, name):
    ran = repo / "../ran"
    ran.write_text("")
    repo.sh(f"save {name} x 'Lesson: From {name}'")
    assert ran.read_text() == "\n"
    assert repo.named() == [[name]]
    assert f"From {name}" in repo.recall()
    assert repo.json("doctor")["ok"]
    assert repo.status() == []


def assert_only_theirs_runs(repo):
    repo.reflect("commit")
    repo.reflect("uninstall")
    repo.sh("git add -u; : > ../ran; save z")
    assert repo.added() == ["z"]
    assert (repo / "../ran").read_text() == "\n"


@pytest.fixture
def npm(fresh):
    for name in ("husky", "lefthook"):
        folder = os.path.dirname(shutil.which(name) or pytest.fail(f"{name} is not on PATH"))
    fresh.env["PATH"] += os.pathsep + folder
    return fresh


ORDERS = ["{0}; {1}", "{1}; {0}", "{0}; {1}; {0}", "{0}; {1}; {0}; {1}"]
# The test of formatters has pre-commit installed first.
QUICK = [("prek", ORDERS[0]), ("prek", ORDERS[1])]


@pytest.mark.parametrize(
    ("tool", "order"),
    [
        case if case in QUICK else pytest.param(*case, marks=pytest.mark.slow)
        for case in product(["pre-commit", "prek"], ORDERS)
    ],
)
def test_the_framework(fresh, tool, order):
    fresh.write(".pre-commit-config.yaml", FRAMEWORK_CONFIG)
    fresh.sh("git add -A; git commit -qm Config")
    fresh.sh(order.format(f"{tool} install", "git reflect init"))
    assert_both_run(fresh, "a")
    assert_only_theirs_runs(fresh)


@pytest.mark.parametrize(
    "again", [pytest.param("true", marks=pytest.mark.slow), "pre-commit install; git reflect init"]
)
def test_the_frameworks_formatters_never_see_our_record(fresh, again):
    own = fresh.script(".git/hooks/pre-commit", "echo >> ../own").read_text()
    fussy = "  - {id: no-json, name: no-json, language: fail, entry: x, types: [json]}\nci:"
    fresh.write(".pre-commit-config.yaml", FRAMEWORK_CONFIG.replace("ci:", fussy))
    fresh.sh(f"git add -A; git commit -qnm Config; pre-commit install; git reflect init; {again}")
    assert_both_run(fresh, "a")
    assert (fresh / "../own").read_text() == "\n"
    fresh.sh("pre-commit install; git reflect uninstall; pre-commit uninstall")
    assert (fresh / ".git/hooks/pre-commit").read_text() == own


def test_init_can_list_us_in_the_frameworks_config(fresh):
    config = fresh.write(".pre-commit-config.yaml", FRAMEWORK_CONFIG)
    fresh.reflect("init", "--hooks", "pre-commit")
    fresh.sh("git add -A; REFLECTGIT_DISABLE=1 git commit -qnm Config")
    assert fresh.json("status")["hooks"] == {"pre-commit": "pre-commit", "post-commit": "plain"}
    assert_both_run(fresh, "a")
    fresh.reflect("commit")
    fresh.sh("stage b; pre-commit run -a")
    assert fresh.status() == ["A  b"]
    fresh.git("reset", "-q", "--hard")
    assert_only_theirs_runs(fresh)
    assert config.read_text() == FRAMEWORK_CONFIG


@pytest.mark.tools
@pytest.mark.parametrize("first", ["husky", "git reflect init"])
def test_husky(npm, first):
    script = npm.write(".husky/pre-commit", "echo >> ../ran\n")
    npm.sh(f"{first}; husky; git reflect init; husky; git add -A; git commit -qm Config")
    assert_both_run(npm, "a")
    assert_only_theirs_runs(npm)
    assert script.read_text() == "echo >> ../ran\n"
    assert not (npm / ".husky/post-commit").exists()


@pytest.mark.tools
@pytest.mark.parametrize(
    "local", [None, "pre-commit:\n    commands:\n        a:\n            run: ls"]
)
@pytest.mark.parametrize("order", ["{0}; {1}", "{1}; {0}"])
def test_lefthook(npm, order, local):
    npm.write("lefthook.yml", LEFTHOOK_CONFIG)
    if local:
        npm.write("lefthook-local.yml", local)
    npm.sh(order.format("lefthook install", "git reflect init") + "; git add -A; git commit -qm C")
    assert_both_run(npm, "a")
    assert_only_theirs_runs(npm)
    file = npm / "lefthook-local.yml"
    assert (file.read_text() if file.exists() else None) == local


@pytest.mark.tools
@pytest.mark.parametrize("name", ["lefthook.jsonc", ".config/lefthook.json"])
def test_lefthooks_other_config_files(npm, name):
    npm.write(name, '{"pre-commit": {"commands": {"theirs": {"run": "echo >> ../ran"}}}}')
    npm.sh("git reflect init; lefthook install; git add -A; git commit -qm C")
    assert_both_run(npm, "a")


@pytest.mark.tools
def test_we_judge_what_lefthooks_formatter_staged(npm):
    formatter = "{run: 'sleep 0.3; echo >> {staged_files}', glob: '*.py', stage_fixed: true}"
    failing = "{run: 'false', glob: '*.bad'}"
    commands = f"{{zformat: {formatter}, lint: {failing}}}"
    npm.write("lefthook.yml", f"pre-commit:\n  parallel: true\n  commands: {commands}\n")
    npm.sh("lefthook install; git reflect init; git add -A; git commit -qm C; stage auth.py")
    assert npm.sh("git commit -m Auth 2>&1").stdout.count("needs review") == 1
    blob = npm.git("rev-parse", "--short=12", "HEAD:auth.py")
    assert blob in npm.git("show", "--format=", "HEAD", "--", ".reflect/reflections")

    npm.sh("stage a.bad; git commit -m Bad", status=1)
    assert npm.status() == ["A  a.bad"]
    npm.git("reset", "-q", "--hard")
    npm.configure('[risk]\ngate = "block"')
    assert "refused" in npm.sh("stage login.py; git commit -m Login", status=1).stderr


@pytest.mark.tools
def test_lefthooks_rc_is_left_to_a_team_that_has_one(npm):
    npm.write("lefthook.yml", LEFTHOOK_CONFIG)
    npm.write("team.rc", "echo >> ../rc\n")
    npm.sh("git reflect init; lefthook install")
    npm.write("lefthook.yml", f"rc: ./team.rc\n{LEFTHOOK_CONFIG}")
    assert "may hide your team's" in npm.sh("git add -A; git commit -qm C").stderr
    npm.sh("git reflect init; git commit --allow-empty -qm Sync")
    assert_both_run(npm, "a")
    assert (npm / "../rc").exists()


def test_init_takes_our_rc_out_once_the_team_has_one(fresh):
    fresh.write("lefthook.yml", LEFTHOOK_CONFIG)
    fresh.reflect("init")
    local = fresh / "lefthook-local.yml"
    assert "rc:" in local.read_text()
    fresh.write("lefthook.yml", f"rc: ./team.rc\n{LEFTHOOK_CONFIG}")
    assert all(fresh.json("status")["hooks"].values())
    assert fresh.json("init")["changes"] == ["update our lines in lefthook-local.yml"]
    assert "rc:" not in local.read_text()
    assert fresh.json("init")["changes"] == []


@pytest.mark.tools
@pytest.mark.parametrize(
    "order",
    [
        "git lfs install; git reflect init",
        "git reflect init; git lfs install --force; git reflect doctor --fix",
    ],
)
def test_git_lfs(fresh, order):
    fresh.sh(f"{order}; git lfs track '*.bin'; git add -A; git commit -qm Track")
    traced = fresh.sh("save a.bin x 'Lesson: Large'", env={"GIT_TRACE": "1"})
    assert "git-lfs post-commit" in traced.stderr
    assert (fresh.named(), fresh.recall(), fresh.status()) == ([["a.bin"]], ["Large"], [])
    fresh.sh("git reflect uninstall; git lfs install")


@pytest.mark.tools
def test_the_wide_run_has_a_current_git():
    assert git_version() >= (2, 54)
