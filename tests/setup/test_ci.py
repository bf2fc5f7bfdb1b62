"""The templates' own script steps, run against stand-ins for the two forges."""

import base64
import gzip
import json
import shutil
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import yaml


@pytest.fixture
def pull_request(repo, unhooked):
    repo.configure('[risk]\ngate = "block"')
    repo.sh("git switch -qc topic; stage auth.py; git commit -qnm Risky; git remote add origin .")
    return repo


def test_github(pull_request):
    repo = pull_request
    assert "REFLECTGIT_SOURCE" in repo.reflect("init", "--ci", "github").stderr
    workflow = yaml.safe_load((repo / ".github/workflows/reflect-review.yml").read_text())
    assert (list(workflow[True]), workflow["permissions"]) == (["pull_request", "merge_group"], {})
    steps = {s["name"]: s["run"] for s in workflow["jobs"]["review"]["steps"] if "run" in s}
    assert "${{" not in "".join(steps.values())
    repo.script(
        "../bin/gh",
        'case "$*" in *--paginate*) test ! -e ~/posted || echo 77 ;;'
        '*) echo "$4 $5" >> ~/posted; test $4 = DELETE || grep -q "needs review" "${7#body=@}" ;; esac',
    )
    env = {
        "PATH": f"{repo / '../bin'}:{repo.env['PATH']}",
        "RANGE": "main..topic",
        "RUNNER_TEMP": repo.env["HOME"],
        "GITHUB_STEP_SUMMARY": str(repo / "../summary"),
        "GITHUB_REPOSITORY": "o/r",
        "NUMBER": "5",
    }
    for label, status in (("false", 1), ("false", 1), ("true", 0)):
        repo.run("bash", "-ec", steps["Report"], env={**env, "ACKNOWLEDGED": label}, status=status)
        repo.run("bash", "-ec", steps["Comment"], env=env)
    posted = (repo / "../home/posted").read_text().splitlines()
    assert posted == [
        "POST repos/o/r/issues/5/comments",
        "PATCH repos/o/r/issues/comments/77",
        "DELETE repos/o/r/issues/comments/77",  # once it passes, the reviewer can see the rest
    ]
    assert "needs review, acknowledged" in (repo / "../summary").read_text()

    log = repo / "../home/posted"
    (repo / "../home/review.md").unlink()
    repo.run("bash", "-ec", steps["Report"], env={**env, "RANGE": "no..such"}, status=1)
    repo.run("bash", "-ec", steps["Comment"], env=env, status=1)  # a failure removes no comment
    repo.run("bash", "-ec", steps["Report"], env={**env, "RANGE": "topic..topic"})
    repo.run("bash", "-ec", steps["Comment"], env=env)
    assert log.read_text().splitlines()[3:] == ["DELETE repos/o/r/issues/comments/77"]
    log.unlink()
    repo.run("bash", "-ec", steps["Comment"], env=env)
    assert not log.exists()


def test_github_uploads_sarif_and_passes_without_code_scanning(pull_request):
    repo = pull_request
    repo.reflect("init", "--ci", "github")
    workflow = yaml.safe_load((repo / ".github/workflows/reflect-review.yml").read_text())
    job = workflow["jobs"]["review"]
    assert "\n" not in job["env"]["RANGE"]
    repo.script("../bin/gh", 'echo "$@" >> ~/asked; exit 1')
    for tool in ("gzip", "base64"):
        (repo / f"../bin/{tool}").symlink_to(shutil.which(tool))
    env = {"PATH": f"{repo / '../bin'}:{repo.env['PATH']}", "RUNNER_TEMP": repo.env["HOME"]}
    env |= {"GITHUB_REPOSITORY": "o/r", "NUMBER": "5", "TIP": "abc"}
    for span, said in (("no..such", "no findings"), ("main..topic", "may be off")):
        assert (
            said
            in repo.run("bash", "-ec", job["steps"][-1]["run"], env={**env, "RANGE": span}).stdout
        )
    (asked,) = (repo / "../home/asked").read_text().splitlines()
    assert "o/r/code-scanning/sarifs -f commit_sha=abc -f ref=refs/pull/5/head" in asked
    sent = gzip.decompress(base64.b64decode((repo / "../home/sarif").read_bytes()))
    assert json.loads(sent)["version"] == "2.1.0"


@pytest.mark.slow
def test_githubs_install_step_names_the_missing_source(repo):
    repo.reflect("init", "--ci", "github")
    workflow = yaml.safe_load((repo / ".github/workflows/reflect-review.yml").read_text())
    (step,) = (s for s in workflow["jobs"]["review"]["steps"] if s.get("name") == "Install")
    done = repo.run("bash", "-ec", step["run"], env={"RUNNER_TEMP": repo.env["HOME"]}, status=1)
    assert "REFLECTGIT_SOURCE" in done.stderr


@pytest.mark.tools
def test_actionlint_passes_the_workflows(repo):
    repo.reflect("init", "--ci", "github", "--ci-source", "git+https://example.com/reflectgit@v1")
    assert repo.run(shutil.which("actionlint")).text == ""


@pytest.fixture
def gitlab():
    notes = [{"id": 1, "author": {"id": 2}, "body": "<!-- reflectgit --> from a stranger"}]

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            if self.command != "GET":
                sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                index = (
                    int(self.path.rpartition("/")[2]) - 1 if self.command == "PUT" else len(notes)
                )
                notes[index : index + 1] = [{"id": index + 1, "author": {"id": 9}, **sent}]
            answer = {"id": 9} if self.path == "/user" else notes * self.path.endswith("page=1")
            if self.path.endswith("/merge_requests?state=opened&source_branch=topic"):
                ours = {"iid": 3, "project_id": 3, "source_project_id": 3, "target_branch": "main"}
                forks = {**ours, "source_project_id": 4, "labels": []}
                answer = [forks, {**ours, "labels": ["it's $(false)", "risk-acknowledged"]}]
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

        def do_DELETE(self):
            del notes[int(self.path.rpartition("/")[2]) - 1]
            self.send_response(204)
            self.end_headers()

        do_GET = do_POST = do_PUT = answer  # noqa: N815

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", notes
        server.shutdown()


def gitlab_script(repo):
    """The review job's commands, but for the one that installs us."""
    repo.reflect("init", "--ci", "gitlab")
    job = yaml.safe_load((repo / ".gitlab/reflect-review.yml").read_text())["reflect-review"]
    script = "\n".join([job["before_script"][0], *job["script"]])
    return script.replace("python -I", f"{sys.executable} -I")


def test_gitlabs_jobs_start_no_pipeline_and_need_no_stage_of_the_teams(repo):
    theirs = "stages: [verify]\nunit: {stage: verify, script: [make]}\n"
    root = repo.write(".gitlab-ci.yml", theirs)
    assert "`include` list" in repo.reflect("init", "--ci", "gitlab").stderr
    assert root.read_text() == theirs
    for name in ("reflect-review", "reflect-cycle"):
        job = yaml.safe_load((repo / f".gitlab/{name}.yml").read_text())[name]
        assert (job["stage"], job["needs"]) == (".post", [])


@pytest.mark.slow
def test_gitlab_in_a_branch_pipeline(pull_request, gitlab):
    repo, (url, notes) = pull_request, gitlab
    script, quality = gitlab_script(repo), repo / "reflect-quality.json"
    env = {"CI_PROJECT_ID": "3", "CI_DEFAULT_BRANCH": "main", "CI_API_V4_URL": url}
    repo.run("sh", "-ec", script, env={**env, "CI_COMMIT_BRANCH": "main"})
    assert json.loads(quality.read_text()) == []

    repo.write("get.py", "import requests\nrequests.get(url, verify=False)\n")
    repo.sh("git add get.py; git commit -qnm Get")
    env["CI_COMMIT_BRANCH"] = "topic"
    repo.run("sh", "-ec", script, env=env, status=1)
    assert [each["location"]["path"] for each in json.loads(quality.read_text())] == ["get.py"]
    repo.run("sh", "-ec", script, env={**env, "REFLECTGIT_TOKEN": "t"})
    assert "needs review, acknowledged" in notes[1]["body"]


@pytest.mark.slow
def test_gitlab_in_a_merge_request_pipeline(pull_request, gitlab):
    repo, (url, notes) = pull_request, gitlab
    repo.write("get.py", "import requests\nrequests.get(url, verify=False)\n")
    repo.sh("git add get.py; git commit -qnm Get")
    script = gitlab_script(repo)
    assert ".gitlab/reflect-review.yml" in (repo / ".gitlab-ci.yml").read_text()
    names = ("PROJECT_ID", "MERGE_REQUEST_PROJECT_ID", "MERGE_REQUEST_SOURCE_PROJECT_ID")
    env = {f"CI_{name}": "3" for name in (*names, "MERGE_REQUEST_IID")}
    env |= {
        "CI_API_V4_URL": url,
        "REFLECTGIT_TOKEN": "t",
        "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
    }
    repo.run("sh", "-ec", script, env={**env, "CI_MERGE_REQUEST_SOURCE_PROJECT_ID": "4"}, status=1)
    repo.run("sh", "-ec", script, env={**env, "CI_MERGE_REQUEST_EVENT_TYPE": "merge_train"})
    assert len(notes) == 1  # a fork and a train post nothing
    repo.run("sh", "-ec", script, env=env, status=1)
    repo.run("sh", "-ec", script, env={**env, "CI_MERGE_REQUEST_LABELS": "a,risk-acknowledged"})
    assert len(notes) == 2
    assert "needs review, acknowledged" in notes[1]["body"]
    repo.git("reset", "-q", "--hard", "main")
    assert "could not" not in repo.run("sh", "-ec", script, env=env).stdout
    assert [note["author"]["id"] for note in notes] == [2]
