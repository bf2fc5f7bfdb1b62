"""Updating the CI files and agent entries that the released version wrote."""

import json
from pathlib import Path

import pytest
import yaml

RELEASED = Path(__file__).parents[1] / "released/ci"
FOLDERS = {"github": ".github/workflows", "gitlab": ".gitlab"}
SOURCE = "git+https://example.com/ours@v1"


def write_released(repo, forge, saved=lambda text: text):
    for job in ("review", "cycle"):
        text = (RELEASED / f"{forge}-{job}.yml").read_text().replace("@SOURCE@", SOURCE)
        repo.write(f"{FOLDERS[forge]}/reflect-{job}.yml", "").write_bytes(saved(text).encode())
    return [repo / f"{FOLDERS[forge]}/reflect-{job}.yml" for job in ("review", "cycle")]


def about_ci(repo, *args):
    return [each for each in repo.json("doctor", *args)["findings"] if each["topic"] == "ci"]


@pytest.mark.parametrize("forge", FOLDERS)
def test_init_updates_them_when_asked_and_keeps_the_source(repo, forge):
    review, cycle = write_released(repo, forge, lambda text: "\ufeff" + text.replace("\n", "\r\n"))
    before = review.read_bytes()
    assert "doctor --fix" in repo.reflect("init").stderr
    assert review.read_bytes() == before

    assert f"still install {SOURCE}" in repo.reflect("init", "--ci", forge).stderr
    assert b"--force-with-lease" in cycle.read_bytes()
    assert b"\r\n" in review.read_bytes()
    assert review.read_text().count(SOURCE) == cycle.read_text().count(SOURCE) == 1
    assert repo.json("init", "--ci", forge)["changes"] == []

    repo.reflect("init", "--ci", forge, "--ci-source", "reflectgit==2")
    assert "reflectgit==2" in review.read_text()


def test_an_edited_file_is_left_alone_with_what_to_change(repo):
    review, _ = write_released(repo, "gitlab", lambda text: text.replace("3.12", "3.13"))
    before = review.read_text()
    assert "set `stage: .post`" in repo.reflect("init", "--ci", "gitlab").stderr
    assert [each["fixable"] for each in about_ci(repo, "--fix")] == [False, False]
    assert review.read_text() == before
    review.write_text(before + "  stage: .post\n")
    assert len(about_ci(repo)) == 1


def test_doctor_updates_what_is_there_and_keeps_lone_jobs_running(repo):
    review, cycle = write_released(repo, "gitlab")
    root = repo.write(
        ".gitlab-ci.yml",
        "include:\n  - local: .gitlab/reflect-review.yml\n  - local: .gitlab/reflect-cycle.yml\n",
    )
    write_released(repo, "github")[1].unlink()
    assert [each["fixable"] for each in about_ci(repo)] == [True] * 4
    assert about_ci(repo, "--fix") == []
    assert yaml.safe_load(review.read_text())["reflect-review"]["stage"] == ".post"
    assert yaml.safe_load(cycle.read_text())["reflect-cycle"]["stage"] == ".post"
    assert yaml.safe_load(root.read_text())["reflect-review"] == {"stage": "test"}
    assert not (repo / ".github/workflows/reflect-cycle.yml").exists()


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
