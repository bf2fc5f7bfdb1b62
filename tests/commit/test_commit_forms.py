"""Each commit carries a record of just what it holds, and the user's work is untouched."""

import sys
from functools import partial

import pytest

from tests.sandbox import TOKEN

slow = partial(pytest.param, marks=pytest.mark.slow)


def test_the_first_commit_carries_the_store(repo):
    assert repo.named() == [["base.txt"]]
    assert ".reflect/config.toml" in repo.added()
    assert repo.status() == []
    assert repo.queued() == []
    assert repo.commits() == 1
    (record,) = repo.records()
    assert (record["task_ref"], record["repo"], record["confidence"]) == ("shop#main", "shop", None)
    assert record["provenance"]["blobs"] == {"base.txt": repo.git("rev-parse", ":base.txt")[:12]}
    assert record["provenance"]["degraded"] is True


@pytest.mark.parametrize(
    ("script", "named", "status"),
    [
        ("put base.txt new; put u; git commit -qam All", ["base.txt"], ["?? u"]),
        ("stage sub/a; cd sub; git commit -qm Sub", ["sub/a"], []),
        slow("put base.txt new; yes | git commit -qpm Patch", ["base.txt"], []),
        slow("stage a; put base.txt new; git commit -qim Include base.txt", ["a", "base.txt"], []),
        ("stage a one; put a two; git commit -qm Part", ["a"], [" M a"]),
        slow("put later; git add -N later; save a", ["a"], [" A later"]),
        slow("git rm -q base.txt; git commit -qm Delete", ["base.txt"], []),
        ("git mv base.txt b; git commit -qm Move", ["b", "base.txt"], []),
        slow("git sparse-checkout set app; save app/a", ["app/a"], []),
        ("git sparse-checkout set --sparse-index app; save app/a", ["app/a"], []),
        slow("git update-index --split-index --index-version 4; save a", ["a"], []),
        slow("git config core.autocrlf true; save a", ["a"], []),
        ("git switch -q --detach; save a", ["a"], []),
        slow("git config core.logAllRefUpdates false; rm -r .git/logs; save a", ["a"], []),
        ("save 'a b/é\n:*.py'", ["a b/é\n:*.py"], []),
        slow("save -rf", ["-rf"], []),
        slow("save \"$(printf 'caf\\351')\"", ["caf\udce9"], []),
        slow("ln -s nowhere link; git add link; git commit -qm Link", ["link"], []),
    ],
)
def test_commit_forms(repo, script, named, status):
    if {"win32": set(":\udce9"), "darwin": {"\udce9"}}.get(sys.platform, set()) & set(
        "".join(named)
    ):
        pytest.skip("the file system refuses such a name")
    repo.sh(script)
    assert repo.named() == [named]
    assert repo.status() == status
    assert repo.commits() == 2
    assert repo.queued() == []


def test_empty_commits(repo):
    repo.add("Waits for a real commit")
    assert "nothing added to commit" in repo.sh("git commit -qm Nothing", status=1).text
    repo.sh("git commit -q --allow-empty -m Empty")
    assert repo.added() == []
    assert repo.commits() == 2


def test_a_path_limited_commit_holds_only_its_path(repo):
    repo.add("Waiting")
    done = repo.sh("stage a; stage b; git commit -qm Only --only a")
    assert repo.added() == ["a"]
    assert "waiting in the outbox" in done.stderr
    repo.sh("git commit -qm Rest")
    assert repo.named() == [["a"], ["b"]]
    assert len(repo.tracked("lessons")) == 1
    assert repo.status() == []


def test_the_printed_id_is_head_and_it_is_signed_once(repo):
    repo.sh("ssh-keygen -q -t ed25519 -N '' -f ../key; git notes add -m note")
    repo.script("../sign", 'echo >> ../signatures; exec ssh-keygen "$@"')
    before = repo.git("rev-parse", "HEAD")
    signing = "-c gpg.format=ssh -c gpg.ssh.program=../sign -c user.signingKey=../key"
    printed = repo.sh(f"stage a; git {signing} commit -S -m Signed").stdout
    assert repo.git("rev-parse", "--short", "HEAD") in printed
    assert (repo / "../signatures").read_text() == "\n"
    assert repo.git("rev-parse", "HEAD@{1}") == before
    assert repo.git("notes", "show", "HEAD~") == "note"


def test_lessons_about_the_staged_files_are_printed(repo):
    repo.add("Mind the lock", "--file", "src/")
    repo.add("Elsewhere", "--file", "docs/")
    printed = repo.sh("save src/a.py").stderr
    assert "Mind the lock" in printed
    assert "Elsewhere" not in printed


@pytest.mark.parametrize(
    ("policy", "counts"), [slow("always", [1, 1, 1]), ("notable", [0, 1, 1]), ("never", [0, 0, 0])]
)
def test_the_records_setting(repo, policy, counts):
    repo.configure(f'[capture]\nrecords = "{policy}"')
    repo.sh("save a; save auth.py; put b")
    report = repo.write("../report.json", '{"confidence": 0.5}')
    repo.reflect("capture", env={"REFLECTION_INPUT": str(report)})
    repo.sh("save b")
    assert [len(repo.records(f"HEAD~{back}")) for back in (2, 1, 0)] == counts
    assert repo.queued() == []


@pytest.mark.parametrize("encoding", [slow("utf-8"), "utf-16"])
def test_a_credential_in_the_store_stops_the_commit(repo, encoding):
    repo.write(".reflect/lessons/a.md", f"# Deploy\n{TOKEN}\n".encode(encoding))
    refused = repo.sh("git add -A; save a", status=1)
    assert ".reflect/lessons/a.md:2" in refused.stderr
    assert TOKEN not in refused.text
    refused = repo.sh("put .reflect/lessons/a.md; git commit -qm 'Still staged'", status=1)
    assert ".reflect/lessons/a.md:2" in refused.stderr
    assert repo.commits() == 1


def test_so_does_one_typed_into_a_new_lesson_before_we_stage_it(repo):
    path = repo.json("add", "Deploy")["path"]
    assert "credential" in repo.sh(f"echo {TOKEN} >> {path}; save a", status=1).stderr
    assert "credential" in repo.refusal("commit")
    assert repo.commits() == 1


def test_a_branch_from_before_init_is_left_alone(fresh):
    fresh.sh("save a; git branch old")
    fresh.reflect("init")
    fresh.sh("save b; git switch -q old; save c")
    assert fresh.added() == ["c"]
    assert fresh.status() == []
    assert fresh.queued() == []


@pytest.mark.slow
def test_a_huge_commit_has_a_small_record(repo):
    for number in range(20_000):
        repo.write(f"gen/{number % 100}/{number}.txt", "x")
    repo.sh("put zz/auth.py; git add -A; git commit -qm Huge")
    (record,) = repo.records()
    assert len(record["files_changed"]) == 100
    assert record["provenance"]["files_total"] == 20_001
    assert "zz/auth.py" in record["files_changed"]
    repo.sh("git commit -q --amend -m Reworded")
    assert repo.queued() == []
