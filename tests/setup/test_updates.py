"""Running `init` or `doctor --fix` on what is set up already."""

import json

import pytest

FOLDERS = {"github": ".github/workflows", "gitlab": ".gitlab"}
SOURCE = "git+https://example.com/ours@v1"


@pytest.mark.parametrize("forge", FOLDERS)
def test_a_ci_job_keeps_its_edits_and_takes_a_new_source(repo, forge):
    repo.reflect("init", "--ci", forge, "--ci-source", SOURCE)
    review, cycle = (repo / f"{FOLDERS[forge]}/reflect-{job}.yml" for job in ("review", "cycle"))
    edited = review.read_bytes().replace(b"3.12", b"3.13").replace(b"\n", b"\r\n")
    review.write_bytes(edited)
    cycle.unlink()
    assert repo.json("init", "--ci", forge)["changes"] == [
        f"create {FOLDERS[forge]}/reflect-cycle.yml"
    ]
    assert SOURCE in cycle.read_text()

    cycle.write_text("# our own\n")
    told = repo.reflect("init", "--ci", forge, "--ci-source", "reflectgit==2").stderr
    assert review.read_bytes() == edited.replace(SOURCE.encode(), b"reflectgit==2")
    assert "reflect-cycle.yml no longer has our line" in told


@pytest.mark.parametrize("command", [("init",), ("doctor", "--fix")])
def test_agent_entries_without_the_rules_hook_are_updated(repo, command):
    repo.reflect("init", "--agent", "claude")
    file = repo / ".claude/settings.json"
    current, older = json.loads(file.read_text()), json.loads(file.read_text())
    del older["hooks"]["PreToolUse"]
    file.write_text(json.dumps(older))
    assert "claude are out of date" in repo.reflect("doctor").stdout
    repo.reflect(*command)
    assert json.loads(file.read_text()) == current
