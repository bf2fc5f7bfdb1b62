"""The whole loop on simulated years."""

import pytest
import yaml

from tests.learning.past import Year, plant_lesson

SURFACES = ("auth", "data", "ui", "none")


def honest_year(seed, busy=lambda year, days: None):
    year = Year(seed)
    for days in range(364, 0, -2):
        confidence = year.random.choice((0.4, 0.55, 0.7, 0.8, 0.9, 0.95))
        right, revert = year.random.random() < confidence, year.random.random() < 0.1
        year.change(
            days + 0.5, "steady", year.random.choice(SURFACES[1:]), confidence, right, revert
        )
        busy(year, days)
    return year


@pytest.fixture
def troubled(repo, unhooked):
    def overconfident(year, days):
        if days % 8 == 0:
            year.change(days - 0.5, "brash", "auth", 0.9, days % 24 == 0, revert=days % 40 == 0)

    plant_lesson(
        repo,
        "stale",
        "The legacy importer skips blank rows",
        300,
        "confidence: verified\nanchors: [legacy.py]",
    )
    plant_lesson(
        repo, "sound", "Base is the base", 300, "confidence: verified\nanchors: [base.txt]"
    )
    repo.reflect("commit")
    year = honest_year(1, overconfident)
    year.write(repo)
    for task in ("Release 4", "Release 9"):
        repo.reflect("debrief", task, "--mistake", "Forgot to rotate the signing key")
    repo.reflect("commit")
    return year


def test_the_planted_truths_are_found(repo, troubled):
    found = repo.json("calibration")
    assert (found["n"], found["brier"]) == pytest.approx(troubled.brier(), abs=1e-6)
    brash = found["by_agent"]["brash"]
    assert (brash["n"], brash["brier"]) == pytest.approx(troubled.brier("brash"), abs=1e-6)
    assert "◆" in repo.reflect("calibration").stdout

    cycle = repo.json("cycle")
    assert cycle["biased_agents"] == {"brash": "overconfident"}
    assert [(w["category"], w["severity"]) for w in cycle["patterns"]["weaknesses"]] == [
        ("auth", "high")
    ]
    assert cycle["patterns"]["self_model"]["weak"] == ["auth"]
    assert [(each["id"], each["kind"]) for each in cycle["proposals"]] == [("stale", "gone")]
    assert [goal["title"] for goal in repo.json("goals")["goals"]] == [
        *("Investigate: Forgot to rotate the signing key", "Investigate: repeated misses in auth")
    ]
    again = repo.json("cycle")
    assert (again["drafts"], again["goals"], again["yield"]) == ([], [], 0)
    assert len(repo.reflect("cycle").stdout.splitlines()) < 36


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in (1, 2))])
def test_a_well_calibrated_year_raises_no_alarm(repo, seed):
    honest_year(seed).write(repo)
    cycle = repo.json("cycle")
    assert (cycle["patterns"]["weaknesses"], cycle["goals"], cycle["biased_agents"]) == ([], [], {})
    assert cycle["calibration"]["bias"] == "none"


@pytest.mark.slow
def test_automation_waits_for_all_three_experiments(repo):
    def claim():
        return repo.json("predict", "It works", "-c", "0.99", "--category", "data", "--dry-run")

    def workflows():
        return [
            each for each in repo.json("cycle", "--dry-run")["drafts"] if each["type"] == "workflow"
        ]

    year = honest_year(0)
    year.write(repo)
    assert [each["status"] for each in repo.json("experiments")["experiments"]] == ["pass"] * 3
    assert "| P3 |" in repo.reflect("experiments", "--format", "markdown").stdout
    assert claim()["confidence"] == (0.8)
    assert claim()["stated_confidence"] == (0.99)
    assert len(workflows()) == (3)

    repo.sh("git switch -q main; git branch -qD year")
    for n in range(200):  # quiet changes, until too few show an outcome
        year.change(100 + n / 10, "steady", "ui", 0.95, True)
    year.write(repo)
    assert [each["status"] for each in repo.json("experiments")["experiments"]] == [
        "pass",
        "pass",
        "kill",
    ]
    assert claim()["confidence"] == (0.99)
    assert claim()["suggested_cap"] == (0.8)
    assert workflows() == ([])


def weekly_job(repo, forge):
    """Return a remote, the job's clone of it, and the job's commands and variables."""
    repo.reflect("init", "--ci", forge)
    repo.sh("git clone -q --bare . ../origin.git; git clone -q ../origin.git ../ci")
    origin, ci = repo.at("../origin.git"), repo.at("../ci")
    origin.git("config", "receive.advertisePushOptions", "true")
    repo.script("../bin/gh", 'echo "$1 $2" >> ~/called')
    env = {"PATH": f"{repo / '../bin'}:{repo.env['PATH']}", "RUNNER_TEMP": repo.env["HOME"]}
    if forge == "github":
        job = yaml.safe_load((repo / ".github/workflows/reflect-cycle.yml").read_text())["jobs"][
            "cycle"
        ]
        script = [step["run"] for step in job["steps"][-2:]]
        env |= (
            job["env"] | job["steps"][-1]["env"] | {"GITHUB_STEP_SUMMARY": str(repo / "../summary")}
        )
    else:
        job = yaml.safe_load((repo / ".gitlab/reflect-cycle.yml").read_text())["reflect-cycle"]
        script = job["script"]
        env |= job["variables"] | {
            "REFLECTGIT_PUSH_TOKEN": "t",
            "CI_PROJECT_URL": str(repo / "../origin"),
        }
    return origin, ci, script, env


@pytest.mark.parametrize("forge", ["github", pytest.param("gitlab", marks=pytest.mark.slow)])
def test_the_weekly_job_proposes_files_on_a_branch(repo, troubled, forge):
    origin, ci, script, env = weekly_job(repo, forge)
    ci.run("bash", "-ec", "\n".join(script), env=env)

    changed = origin.git("diff", "--name-status", "year", "reflect/cycle").splitlines()
    assert {(line[0], line.split("/")[1]) for line in changed} == {
        *(("A", "lessons"), ("M", "lessons"), ("A", "goals"), ("A", "events"), ("A", "reports"))
    }
    assert "status: retired" in origin.git("show", "reflect/cycle:.reflect/lessons/stale.md")
    assert ci.json("drafts")["lessons"] == []
    ci.sh("git rm -q .reflect/lessons/*reverted*; git commit -qm 'Not these'")
    assert ci.json("cycle", "--unattended")["drafts"] == []


@pytest.mark.slow
@pytest.mark.parametrize("forge", ["github", "gitlab"])
@pytest.mark.parametrize("person", ["", "below ours", "amended", "during the job"])
def test_the_weekly_job_replaces_only_its_own_commits(repo, unhooked, forge, person):
    origin, ci, script, env = weekly_job(repo, forge)
    ours = (
        "GIT_AUTHOR_NAME=reflectgit GIT_COMMITTER_NAME=reflectgit git commit --allow-empty -qm Ours"
    )
    theirs, push = "git commit --allow-empty -qm Theirs", "git push -q ../origin.git reflect/cycle"
    made = {"below ours": f"{theirs}; {ours}", "amended": f"{ours}; {theirs} --amend"}
    repo.sh(f"git switch -qc reflect/cycle; {made.get(person, ours)}; {push}")
    ci.git("fetch", "-q")
    ci.write(".reflect/reports/cycle.md", "# Cycle\n")
    propose, is_race = script[-1], person == "during the job"
    if is_race:
        repo.sh(theirs)
        propose = propose.replace("git switch", f"(cd '{repo / '.'}'; {push}); git switch")
    ci.run("bash", "-eo", "pipefail", "-c", propose, env=env, status=int(is_race))
    is_kept = origin.git("rev-parse", "reflect/cycle") == repo.git("rev-parse", "HEAD")
    assert is_kept == bool(person)

    if forge == "github" and person == "amended":  # once it is squashed and merged, it may go
        tip = repo.git("rev-parse", "HEAD")
        repo.script("../bin/gh", f'case "$*" in *merged*) echo {tip} ;; esac')
        ci.run("bash", "-ec", propose, env=env)
        assert origin.git("rev-parse", "reflect/cycle") != tip
