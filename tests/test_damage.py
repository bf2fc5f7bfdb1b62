import os
import signal
import subprocess
import sys
from functools import partial

import pytest

from tests.agent.talk import Agent
from tests.sandbox import KILLER, PrivateFolder

slow = partial(pytest.param, marks=pytest.mark.slow)
needs_sigkill = pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
TITLES = ["Cache one", "Cache two"]
BUG = "import reflectgit.git.diff as d, reflectgit.cli.main as m; d.staged = d.between = 0; m.run()"


@pytest.fixture
def indexed(repo):
    for title in TITLES:
        repo.add(title)
    repo.reflect("commit", env={"REFLECTGIT_DISABLE": "1"})
    assert sorted(repo.recall("cache")) == TITLES
    return repo


@pytest.mark.parametrize(
    "damage",
    [
        slow(lambda data: data[: len(data) // 2]),
        slow(lambda data: b""),
        slow(lambda data: data[:40] + bytes(len(data[40:120])) + data[120:]),
        lambda data: data.replace(b"cach", b"dach").replace(b"Cach", b"Dach"),
    ],
    ids=["truncated", "emptied", "zeroed", "flipped"],
)
def test_damage_to_any_index_file_is_mended_by_the_next_recall(indexed, damage):
    for number in range(len(PrivateFolder(indexed).caches())):
        # A rebuilt file may have another name.
        files = sorted(PrivateFolder(indexed).caches(), key=lambda file: (file.suffix, file.name))
        file = files[number % len(files)]
        file.write_bytes(damage(file.read_bytes()))
        assert sorted(indexed.recall("cache")) == TITLES
    assert indexed.json("doctor")["ok"]


def test_doctor_finds_a_damaged_index(indexed):
    for file in PrivateFolder(indexed).search_index():
        file.write_bytes(b"junk")
    assert "index is damaged" in indexed.reflect("doctor", status=1).stdout
    assert [finding["topic"] for finding in indexed.json("doctor", "--fix")["fixed"]] == ["index"]


def test_a_file_in_place_of_the_index(indexed):
    for path in PrivateFolder(indexed).delete_caches():
        path.write_text("junk")
    assert sorted(indexed.recall("cache")) == TITLES


@pytest.mark.slow
@pytest.mark.parametrize("damage", [bytes(50), None], ids=["zeroed", "deleted"])
def test_damage_to_any_file_of_state_stops_no_other_work(repo, damage, logs_errors):
    repo.add("Use pnpm", "--forbid-command", "npm")
    repo.sh("save a x 'A\n\nLesson: Queues drain\nConfidence: 0.4'")
    assert repo.recall("queues") == ["Queues drain"]
    files = PrivateFolder(repo).state()
    assert files
    for file in files:
        copy = repo.copy()
        twin = copy / file.relative_to(repo.root)
        twin.write_bytes(damage) if damage else twin.unlink()
        is_named = "damaged" in copy.reflect("doctor", status=None).stdout
        assert "Use pnpm" in Agent(copy).tries("npm ci"), file
        copy.add("Sound")
        copy.sh("save b")
        assert copy.recall("sound", "--branch", "HEAD") == ["Sound"], file
        if damage:
            assert is_named or copy.recall("queues") == ["Queues drain"], file
        assert copy.json("check")["ok"], file


@pytest.mark.slow
@pytest.mark.parametrize("command", [["add", "Cache more"], ["recall", "cache"], ["commit"]])
@needs_sigkill
def test_a_kill_at_any_write_of_a_command(indexed, command):
    kept = set(TITLES)
    for step in range(1, 200):
        kept.add(title := f"Cache step{step}")
        indexed.add(title)
        done = indexed.killed_at(step, *command)
        assert set(indexed.recall("cache", "-n", "999")) - {"Cache more"} == kept
        if done.returncode == 0:
            break
    indexed.reflect("commit")
    assert step > 3
    assert indexed.status() == []
    assert indexed.json("check")["ok"]


@pytest.mark.slow
@needs_sigkill
def test_a_kill_at_any_write_of_either_hook(repo):
    killer = repo.write("../killer.py", KILLER)
    dying = repo.script("../python", f'shift 4; exec {sys.executable} {killer} "$@"')
    for step in range(1, 24):
        repo.sh(
            f"git reflect init; git reflect add Kept{step}; save x{step} x 'Lesson: Line{step}'"
        )
        repo.sh(f"git reflect add Added{step}; sed -i 's|^python=.*|python={dying}|' .git/hooks/*t")
        repo.sh(f"save y{step}", env={"KILL_AT": str(step), "PATH": repo.env["PATH"].split(":")[1]})
    repo.sh("git reflect init; save last")
    assert len(repo.tracked("lessons")) == 69
    assert repo.status() == []
    assert repo.json("check")["ok"]


def with_no_room(repo, *command):
    resource = pytest.importorskip("resource", reason="needs a limit on the size of files")

    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    options = {"cwd": repo.root, "env": repo.env, "capture_output": True, "text": True}
    return subprocess.run(command, preexec_fn=limit, stdin=subprocess.DEVNULL, **options)


def test_when_no_byte_can_be_written(indexed):
    id_ = indexed.add("Cache three")
    before = indexed.status()
    assert "Cache three" in with_no_room(indexed, "git-reflect", "recall", "three").stdout
    for command in (["add", "Lost"], ["retire", id_]):
        refused = with_no_room(indexed, "git-reflect", *command)
        assert refused.returncode == 1
        assert ".reflect/lessons/" in refused.stderr
    assert indexed.status() == before
    assert len(indexed.recall("cache")) == 3


@pytest.mark.slow
def test_a_full_disk(indexed, logs_errors):
    done = indexed.with_mounts(
        "mkdir ../tiny; mount -t tmpfs -o size=2m none ../tiny; cp -a . ../tiny/r; cd ../tiny/r;"
        "git reflect add 'Cache three'; cat /dev/zero > ../fill || true;"
        "git reflect add Refused && exit 9; git reflect recall cache; git reflect hook pre-commit;"
        "rm ../fill; git reflect commit; git reflect check"
    )
    assert "No space left on device" in done.stderr
    assert done.stdout.count("Cache ") == 3
    assert "Checked 3 lessons: 0 faults" in done.stdout


def test_a_read_only_git_folder(indexed):
    done = indexed.with_mounts(
        "mount --bind .git .git; mount -o remount,bind,ro .git;"
        "git reflect add 'Cache three'; git reflect recall cache; git reflect capture"
    )
    assert "`git add` it" in done.stderr
    assert done.stdout.count("Cache ") == 3
    assert len(indexed.recall("cache")) == 3


def test_a_crash_inside_a_command_has_its_own_status(repo, logs_errors):
    command = [sys.executable, "-c", BUG, "risk"]
    done = subprocess.run(command, cwd=repo.root, env=repo.env, capture_output=True, text=True)
    assert done.returncode == 3
    assert "a bug in reflectgit: TypeError" in done.stderr
    assert "TypeError" in repo.logged_errors()


def test_a_crash_inside_a_hook_goes_to_the_log(repo, logs_errors):
    faulty = repo.script("../python", f'shift 4; exec {sys.executable} -c "{BUG}" "$@"')
    done = repo.sh(f"sed -i 's|^python=.*|python={faulty}|' .git/hooks/*-commit; save a")
    assert "skipped: reflectgit has a bug" in done.stderr
    assert repo.commits() == 2
    errors = repo.json("errors")["errors"]
    assert {error["where"] for error in errors} == {"pre-commit", "post-commit"}
    assert repo.json("status")["errors"] == 2
    repo.reflect("errors", "--ack", errors[0]["id"][:5])
    assert repo.json("status")["errors"] == 1
    assert repo.json("errors", "--ack") == {"errors": [], "acknowledged": 1}


def test_a_held_index_lock_costs_only_a_late_record(repo, logs_errors):
    lock = ".git/index.lock"
    repo.script(".git/hooks.kept/pre-commit", f"touch {lock}")
    repo.script(".git/hooks/commit-msg", f"rm {lock}")
    repo.add("Patient")
    repo.sh("save a")
    assert repo.added() == ["a"]
    assert len(repo.queued()) == 1
    assert repo.recall() == ["Patient"]
    assert "index.lock" in repo.logged_errors()
    os.unlink(repo / ".git/hooks.kept/pre-commit")
    repo.sh("rm .git/hooks/commit-msg; save b")
    assert repo.named() == [["a"], ["b"]]
    assert repo.status() == []
