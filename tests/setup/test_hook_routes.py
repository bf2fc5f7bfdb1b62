"""Our lines in a team's hook script, and the proof that git gets to them."""

import pytest

from reflectgit.git.repo import Repo
from reflectgit.setup import hook_routes, shims
from tests.in_process import enter

SLOW = pytest.mark.slow
RELEASED_BLOCK = f"# >>> reflectgit\n{shims.call('pre-commit')} || exit 1\n# <<< reflectgit\n"


@pytest.fixture
def unreached(fresh, monkeypatch):
    enter(monkeypatch, fresh.root, fresh.env)
    return lambda: hook_routes.unreached(Repo())


def team_script(repo, body):
    repo.git("config", "core.hooksPath", ".githooks")
    return repo.script(".githooks/pre-commit", body)


@pytest.mark.parametrize(
    "ending",
    [
        "cd web; trap 'true' EXIT; exec true",
        pytest.param("if true; then exit 0; fi; false", marks=SLOW),
        pytest.param("set -eu; cd web", marks=SLOW),
    ],
)
def test_we_run_last_however_the_script_ends(fresh, ending):
    team_script(fresh, f"echo >> ../ran; echo x > formatted; git add formatted; {ending}")
    fresh.write("web/app.js", "x")
    fresh.reflect("init")
    fresh.sh("git add web; git commit -qm Web")
    assert fresh.named() == [["formatted", "web/app.js"]]
    assert (fresh / "../ran").read_text() == "\n"


def test_init_replaces_the_line_of_an_earlier_version(fresh, unreached):
    hook = team_script(fresh, "cd web")
    theirs = hook.read_text()
    fresh.reflect("init")
    current = hook.read_text()
    hook.write_text(theirs + RELEASED_BLOCK)
    assert unreached() == [
        "the pre-commit hook may be skipped: "
        ".githooks/pre-commit does not open with our current lines"
    ]
    assert fresh.json("init")["changes"] == ["update our lines in .githooks/pre-commit"]
    assert hook.read_text() == current
    fresh.reflect("uninstall")
    assert hook.read_text() == theirs


@pytest.mark.parametrize("tracked", [True, pytest.param(False, marks=SLOW)])
def test_the_proof_runs_nothing_of_the_teams_and_stages_nothing(fresh, unreached, tracked):
    if tracked:
        team_script(fresh, "touch ../ran")
    else:
        fresh.script(".git/hooks/pre-commit", "touch ../ran")
    fresh.reflect("init")
    fresh.sh("echo a > a; git add a; echo 'touch ../ran' >> .git/hooks/post-commit")
    before = fresh.status()
    assert unreached() == []
    assert fresh.status() == before
    assert not (fresh / "../ran").exists()


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        ("sed -i '2a touch ../ran; exit 0' .git/hooks/pre-commit", "runs other commands first"),
        pytest.param("chmod -x .git/hooks/pre-commit", "is not executable", marks=SLOW),
        pytest.param("sed -i '1s/sh/gone/' .git/hooks/pre-commit", "is not reached", marks=SLOW),
    ],
)
def test_a_hook_that_is_not_reached_is_named(fresh, unreached, damage, reason):
    fresh.reflect("init")
    fresh.sh(damage)
    (sentence,) = unreached()
    assert sentence.startswith("the pre-commit hook")
    assert reason in sentence
    assert not (fresh / "../ran").exists()


def test_the_probe_is_no_way_to_commit(repo):
    done = repo.sh("save a", env={"REFLECTGIT_PROBE": "1"}, status=1)
    assert "REFLECTGIT_PROBE is set" in done.stderr


@SLOW
def test_a_shim_that_the_framework_has_moved_is_still_reached(fresh, unreached):
    fresh.write(".pre-commit-config.yaml", "repos: []\n")
    fresh.reflect("init")
    fresh.sh("prek install")
    assert unreached() == []
