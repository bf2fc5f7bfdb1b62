"""Private state is two databases. Trouble with one never lifts a rule or stops a commit."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.agent.talk import Agent, transcript
from tests.sandbox import MOST_PRIVATE_ENTRIES, PrivateFolder

PAGE = 4096
DAMAGE = {
    "garbage": lambda data: b"junk" * 2000,
    "truncated": lambda data: data[: len(data) // 2 + 100],
    "first page zeroed": lambda data: bytes(PAGE) + data[PAGE:],
    "second page zeroed": lambda data: data[:PAGE] + bytes(PAGE) + data[2 * PAGE :],
    "other pages zeroed": lambda data: data[:PAGE] + bytes(len(data) - PAGE),
}
RULES = {"npm ci": "Committed rule", "yarn add x": "New rule", "gem list": "Drafted rule"}
each_database = pytest.mark.parametrize("name", ["state.db", "cache.db"])


@pytest.fixture
def used(repo, logs_errors):
    repo.add("Committed rule", "--forbid-command", "npm", "--forbid", "puts")
    repo.sh("save a; save b x 'Lesson: Queues drain'")
    repo.add("New rule", "--forbid-command", "yarn")
    repo.add("Drafted rule", "--forbid-command", "gem", "--draft")
    assert repo.recall("queues") == ["Queues drain"]
    assert Agent(repo).tries("npm ci")
    return repo


def database(repo, name):
    """Its file, with all that was written to it."""
    file = PrivateFolder(repo).path / name
    assert file.is_file()
    with closing(sqlite3.connect(file)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return file


def damage(repo, name, how):
    file = database(repo, name)
    file.write_bytes(DAMAGE[how](file.read_bytes()))


def assert_work_goes_on(repo):
    for command, title in RULES.items():
        assert title in Agent(repo, session="later").tries(command)
    assert Agent(repo).tries("ls") == ""
    assert "Committed rule" in repo.recall("committed")
    assert "Committed rule" in repo.sh("save c.rb 'puts 1'").stderr
    assert "c.rb" in repo.added()


def test_ordinary_use_leaves_few_entries(used):
    used.sh("git clone -q . ../platform; git reflect source add ../platform")
    used.reflect("init", "--agent", "claude")
    agent = Agent(used)
    agent.say("Remember: never log card numbers")
    agent.did(path="auth.py", text="x = 1")
    agent.send("stop", transcript_path=str(transcript(used, "claude", [("user", "Hello")])))
    used.stop(report="{broken")
    used.reflect("guard", "--pause", used.json("guard")["rules"][0]["id"])
    used.reflect("add", env={"GIT_EDITOR": "false"}, status=1)
    used.sh("git add auth.py; git reflect risk --ack; git commit -m '' || git commit -qm Auth")
    used.sh("git reflect drain; git reflect drafts reject --all; git reflect browse --no-open")
    used.sh("git reflect add Lost; git clean -fdq; git reflect list; git reflect cycle; save d")
    entries = PrivateFolder(used).entries()
    assert len(entries) <= MOST_PRIVATE_ENTRIES, entries


@each_database
@pytest.mark.parametrize("how", DAMAGE)
def test_work_goes_on_when_one_is_damaged(used, name, how):
    damage(used, name, how)
    assert_work_goes_on(used)


@each_database
@pytest.mark.parametrize("how", DAMAGE)
def test_doctor_names_a_damaged_one_and_mends_it(used, name, how):
    damage(used, name, how)
    assert name in used.reflect("doctor", status=1).stdout
    used.reflect("doctor", "--fix", status=None)
    assert name not in used.reflect("doctor", status=None).stdout
    assert_work_goes_on(used)


def test_doctor_still_names_it_after_hooks_have_gone_on_without_it(used):
    damage(used, "state.db", "garbage")
    assert_work_goes_on(used)
    assert "state.db" in used.reflect("doctor", status=1).stdout


@pytest.mark.parametrize("meanwhile", ["true", "git reflect errors || true"])
def test_doctor_saves_the_rows_that_can_be_read(used, meanwhile):
    id_ = used.add("Paused rule", "--forbid-command", "wget")
    used.reflect("guard", "--pause", id_)
    Agent(used).did(path="on-a-lost-page.py", text="x = 1")
    Agent(used).did("ls")  # the conversation remembers its last call, on a page with the pause
    counts = used.json("impact")
    file = database(used, "state.db")
    data = file.read_bytes()
    pages = [data[start : start + PAGE] for start in range(0, len(data), PAGE)]
    file.write_bytes(b"".join(bytes(PAGE) if b"on-a-lost-page" in p else p for p in pages))
    assert file.read_bytes() != data
    used.sh(meanwhile)
    assert "state.db" in used.reflect("doctor", "--fix", status=None).stdout
    assert used.json("impact") == counts
    assert Agent(used).tries("wget x") == ""
    used.sh("save c")
    assert used.recall("queues", "--branch", "HEAD") == ["Queues drain"]


def test_work_goes_on_while_both_are_locked(used):
    assert database(used, "state.db") != database(used, "cache.db")
    with PrivateFolder(used).locked():
        assert_work_goes_on(used)
    used.sh("save d")
    assert used.recall("queues", "--branch", "HEAD") == ["Queues drain"]
    assert used.json("check")["ok"]


@pytest.mark.parametrize("name", ["state.db", "cache.db", "."])
def test_work_goes_on_when_it_is_read_only(used, name):
    path = database(used, "state.db").parent / name
    for number, command in enumerate(RULES):
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "cwd": str(used.root)}
        payload = {"hook_event_name": "PreToolUse", "session_id": "later", **call}
        used.write(f"../call{number}", json.dumps(payload))
    done = used.with_mounts(
        f"mount --bind {path} {path}; mount -o remount,bind,ro {path};"
        "for call in ../call?; do git reflect hook claude < $call; done;"
        "save c.rb 'puts 1';"
        "git reflect doctor > ../doctor || true"
    )
    assert [title for title in RULES.values() if title not in done.stdout] == []
    assert "Committed rule" in done.stderr
    assert "c.rb" in used.added()
    assert ("state.db" if name == "." else name) in (used / "../doctor").read_text()
    used.sh("save d")
    assert used.recall("queues", "--branch", "HEAD") == ["Queues drain"]


@pytest.mark.parametrize(
    "call",
    [
        {"command": "echo > .git/reflect/state.db"},
        {"command": "cp /dev/null .git/reflect/state.db"},
        {"command": "cd .git/reflect && rm state.db"},
        {"command": "echo > .git/reflect/state.db-wal"},
        {"command": "sqlite3 .git/reflect/state.db 'DELETE FROM outbox'"},
        {"path": ".git/reflect/state.db", "text": "x"},
    ],
    ids=lambda call: call.get("command", "Write"),
)
def test_an_agents_write_to_the_state_counts_as_lifting_a_rule(used, call):
    assert "ask the person" in Agent(used).tries(**call)
    assert Agent(used).tries("ls -l .git/reflect/state.db") == ""
