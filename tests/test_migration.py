"""The files of a release move into the databases once, whatever happens meanwhile."""

import itertools
import json
import shutil
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.released import stores
from tests.sandbox import MOST_PRIVATE_ENTRIES, PrivateFolder


@pytest.fixture(params=stores.RELEASES)
def shop(fresh, request):
    stores.rebuild(fresh, request.param)
    shutil.copytree(fresh / ".git", fresh / "../as-released")
    return fresh


def put_back(shop):
    shutil.rmtree(shop / ".git")
    shutil.copytree(shop / "../as-released", shop / ".git")


def described(shop):
    """All that commands tell of the private state. The first of them starts the migration."""
    told = {"errors": shop.json("errors"), "notices": shop.reflect("list").stderr}
    for command in ("impact", "drafts", "guard"):
        told[command] = shop.json(command)
    told["fired"] = shop.json("patterns")["guardrails"]
    told["drain"] = shop.json("drain")
    told["rejected"] = shop.json("import", "--dry-run", shop.write("../a.md", stores.REJECTED))
    for name in stores.WORKTREES:
        tree = shop.at(f"../{name}")
        status = tree.json("status")
        told[name] = {
            "outbox": sorted(status["outbox"], key=str),
            "dropped": [item["reason"] for item in status["dropped"]],
            "counts": [status[key] for key in ("elsewhere", "stranded", "queue")],
            "acknowledged": tree.json("risk")["acknowledged"],
            "to commit": tree.json("commit", "--dry-run")["paths"],
        }
    assert len(PrivateFolder(shop).entries()) <= MOST_PRIVATE_ENTRIES
    return told


def test_few_entries_are_left(shop):
    described(shop)
    left = {path.name for path in (shop / ".git/worktrees/tree/reflect").glob("*")}
    assert left.isdisjoint({"journal", "ack"})


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
@pytest.mark.parametrize("stride", [29, pytest.param(5, marks=pytest.mark.slow)])
def test_a_kill_at_any_point_loses_and_doubles_nothing(shop, stride):
    expected = described(shop)
    for step in itertools.count(1, stride):
        put_back(shop)
        done = shop.killed_at(step, "errors")
        assert described(shop) == expected, step
        if done.returncode == 0:
            break
    assert step > 20


@pytest.mark.parametrize("rounds", [2, pytest.param(15, marks=pytest.mark.slow)])
def test_hooks_that_start_it_at_once_each_apply_the_rules_and_double_nothing(shop, rounds):
    def call(number):
        given = {"file_path": str(shop / "new.rb"), "content": "puts 1"}
        event = {"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": given}
        payload = json.dumps({"session_id": f"s{number}", "cwd": str(shop.root), **event})
        return shop.run(sys.executable, "-m", "reflectgit", "hook", "claude", stdin=payload).stdout

    answers = [call(number) for number in range(3)]
    assert all("Log with the logger" in answer for answer in answers)
    expected = described(shop)
    for _ in range(rounds):
        put_back(shop)
        with ThreadPoolExecutor(3) as pool:
            assert list(pool.map(call, range(3))) == answers
        assert described(shop) == expected
