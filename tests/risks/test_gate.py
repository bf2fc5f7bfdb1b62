import json

from tests.sandbox import PROJECT, PrivateFolder

FLOOR = ("needs_review", "score", "surface", "reason")
REFUSED = "refused: this change needs review"


def floor(verdict):
    return {key: verdict[key] for key in FLOOR}


def test_hook_record_staged_and_range_agree(repo):
    repo.sh("stage src/auth/login.py; stage README.md")
    staged = floor(repo.json("risk"))
    printed = repo.run("git", "commit", "-m", "Log in").stderr
    assert staged == repo.records()[0]["risk"] == floor(repo.json("risk", "HEAD~1..HEAD"))
    assert staged == floor(repo.json("risk", "HEAD"))
    assert "needs review (auth, 1.00): src/auth/login.py is authentication code" in printed


def test_it_works_with_no_store_and_no_commits(fresh):
    assert fresh.json("risk")["surface"] == "none"
    fresh.sh("stage db/001.sql")
    assert fresh.json("risk")["surface"] == "data"
    assert "needs review" in fresh.reflect("risk", "--check", status=1).text
    assert not (fresh / ".reflect").exists()
    assert not PrivateFolder(fresh).path.exists()


def test_a_range_starts_at_the_merge_base(fresh):
    fresh.sh("save a; git switch -qc topic; save b.css; git switch -q main; save auth.py")
    assert fresh.json("risk", "main..topic")["surface"] == "ui"
    assert fresh.json("risk", "main...topic")["surface"] == "ui"


def test_each_gives_a_line_for_every_commit(fresh):
    fresh.sh("save auth.py; git commit -q --allow-empty -m '1\t2\tx'; git mv auth.py b; save c.md")
    lines = list(map(json.loads, fresh.reflect("risk", "--each", "--json").stdout.splitlines()))
    assert [line["commit"] for line in lines] == fresh.git("rev-list", "HEAD").split()
    assert [line["surface"] for line in lines] == ["auth", "none", "auth"]


def test_the_users_git_config_does_not_change_the_verdict(fresh):
    fresh.sh("seq 2000 > a.txt; git add .; git commit -qm A; git mv a.txt b.txt; mkdir sub")
    fresh.sh("git config diff.renames false; git config diff.relative true")
    assert fresh.at("sub").json("risk")["score"] == 0


def test_the_gate_needs_an_ack_of_that_exact_change(repo):
    repo.configure('[risk]\ngate = "block"')
    refused = repo.sh("save auth.py one", status=1)
    assert "risk --ack" in refused.stderr
    assert repo.status() == ["A  auth.py"]
    for changed_since in ("save auth.py two", "save other.py"):
        repo.reflect("risk", "--ack")
        assert REFUSED in repo.sh(changed_since, status=1).stderr
    repo.reflect("risk", "--ack", "--check")
    repo.sh("git commit -qm Auth")
    assert repo.records()[0]["provenance"]["acknowledged"] is True
    repo.sh("save harmless.py")


def test_editing_the_config_does_not_lift_the_gate(repo):
    repo.configure('[risk]\ngate = "block"')
    repo.configure('[risk]\ngate = "warn"\n[risk.weights]\nauth = 0', commit=False)
    refused = repo.sh("save auth.py", status=1).stderr
    assert REFUSED in refused
    assert "auth.py is authentication code" in refused
    refused = repo.sh("git reset -q; git commit -qam Relax", status=1).stderr
    assert REFUSED in refused
    assert "changes the review rules" in refused


def test_the_gate_skips_merges(repo):
    repo.sh("git switch -qc topic; REFLECTGIT_DISABLE=1 save auth.py; git switch -q main")
    repo.configure('[risk]\ngate = "block"')
    repo.sh("git merge -q --no-commit topic; git commit -qm Merge")
    assert repo.status() == []


def test_a_bad_config_is_named_and_never_stops_a_commit(repo):
    repo.configure("[risk]\nthreshold = 'high'", commit=False)
    assert ".reflect/config.toml:3: risk.threshold" in repo.reflect("risk", status=1).stderr
    assert "config.toml:3" in repo.sh("save a.py").stderr
    assert repo.named() == [["a.py"]]


def test_outside_a_repository(outside):
    for command in ("risk", "recall", "init", "status", "log", "list"):
        assert "not a git repository" in outside.reflect(command, status=1).stderr
    assert outside.run(PROJECT / "hooks/reflect-stop", env={"REFLECTION_MODE": "solo"}).text == ""
    assert "Did you mean `recall`" in outside.reflect("recal", status=2).stderr
