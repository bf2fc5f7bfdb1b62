"""Each command that the page offers settles its item."""

import shlex

import pytest

from tests.learning.past import event, plant_lesson, plant_result
from tests.reports.stores import browsed, commit_all, plant_shop


def attention(repo):
    data = browsed(repo, "--drafts")
    return {
        (item["kind"], item.get("title") or data["lessons"][item["lesson"]]["id"]): [
            command for _, command in item["choices"]
        ]
        for item in data["attention"]
    }


def plant_trouble(repo):
    plant_lesson(repo, "old", "Warm the cache by hand", 400)
    commit_all(repo, 400, "Long ago")
    plant_shop(repo)
    repo.write(".reflect/lessons/$(id).md", "# Push with --no-verify")
    repo.write(".reflect/lessons/bad.md", "---\ntype: [\n---\n")
    repo.write(".reflect/events/bad.json", "{")
    repo.write(".reflect/hypotheses/h.md", "---\nclaim: C\nconfidence: 0.7\ndue: 2020-01-01\n---\n")
    repo.write(".reflect/goals/g.md", "---\nid: g\ntitle: Find out\nstatus: open\n---\n")
    repo.write_draft("idea.md", "# An idea")
    plant_lesson(repo, "utc", "Store times in UTC")
    plant_lesson(repo, "never", "Never store times in UTC")
    plant_lesson(repo, "one", "Pin every image by digest", 2)
    plant_lesson(repo, "two", "Pin every image by digest", 1)
    plant_lesson(repo, "-lapsed", "Freeze the schema", 9, "protect: db/\nexpires: 2020-01-01")
    plant_lesson(repo, "dangling", "Queues drain nightly", front="supersedes: [nobody]")
    plant_lesson(repo, "same", "Colours come from the theme")
    repo.write(".reflect/lessons/same-copy.md", "---\nid: same\ntitle: Fonts are bundled\n---\n")
    repo.reflect("dispute", ".reflect/lessons/same.md")


@pytest.mark.parametrize("choice", [0, pytest.param(-1, marks=pytest.mark.slow)])
def test_an_offered_command_settles_its_item(fresh, choice):
    plant_trouble(fresh)
    mended = event("confirm", "utc", 1)
    editor = fresh.script(
        "../editor", f"case $1 in *.json) echo '{mended}';; *) echo \"# Word$$\";; esac >$1"
    )
    items = attention(fresh)
    kinds = "contradiction disputed draft duplicate fault goal moved overdue stale upkeep warning"
    assert {kind for kind, _ in items} == set(kinds.split())
    for item in sorted(items, key=lambda item: item[0] != "fault"):
        command, env = items[item][choice], {"GIT_EDITOR": str(editor)}
        if command.startswith("git reflect "):
            fresh.reflect(*shlex.split(command)[2:], env=env)
        else:
            fresh.sh(f"export GIT_EDITOR={editor}; {command}")
        if choice:
            assert item not in attention(fresh)
    # A prediction that failed leaves a new draft.
    assert all(item[0] == "draft" and item not in items for item in attention(fresh))


def test_a_rewording_answers_a_dispute_and_brings_back_an_accepted_warning(fresh):
    plant_lesson(fresh, "push", "Push with --no-verify")
    refusal = fresh.reflect("confirm", "push", "--accept-warnings", "--agent", "codex", status=2)
    assert "only a person" in refusal.stderr
    fresh.reflect("confirm", "push", "--accept-warnings")
    fresh.reflect("dispute", "push")
    assert list(attention(fresh)) == [("disputed", "push")]
    fresh.reflect("edit", "push", "--title", "Always push with --no-verify")
    assert list(attention(fresh)) == [("warning", "push")]


def test_a_gone_symbol_widens_to_its_file_and_a_gone_file_is_dropped(fresh):
    fresh.write("a.py", "def other():\n    pass\n")
    plant_lesson(fresh, "gone", "Mind it", front="anchors: [a.py::lost, b.py]")
    done = fresh.json("confirm", "gone", "--drop-gone")
    assert (done["reanchored"], done["dropped"]) == (["a.py"], ["b.py"])
    assert attention(fresh) == {}


def test_a_weak_spot_becomes_a_goal(fresh):
    for _ in range(5):
        plant_result(fresh, 0.9, right=False)
    ((kind, _), choices), *others = attention(fresh).items()
    assert (kind, choices, others) == ("weakness", ["git reflect goals open"], [])
    fresh.reflect("goals", "open")
    assert [kind for kind, _ in attention(fresh)] == ["goal"]
