"""The agents' own memory, in a scratch HOME."""

import json
import re

from tests.exchange.drafted import drafts, titles


def remember(repo, path, text, name="MEMORY.md", branch=""):
    started_in = str(repo.at(path).root)
    folder = f"../home/.claude/projects/{re.sub(r'[^A-Za-z0-9]', '-', started_in)}"
    repo.write(f"{folder}/memory/{name}", text)
    if branch:
        record = {
            "type": "user",
            "message": {"content": "Hi"},
            "cwd": started_in,
            "gitBranch": branch,
        }
        repo.write(f"{folder}/s.jsonl", json.dumps(record))


def test_worktrees_are_consolidated_and_neighbours_left_alone(fresh):
    fresh.sh(
        "save src/pool.py; git worktree add -q ../live; mkdir ../shop-admin;"
        "git worktree add -q -b feat/pay ../shop-pay; git worktree remove ../shop-pay;"
        "git worktree add -q -b spike ../w1; git worktree remove ../w1"
    )
    shared = "- The test database needs a reset\n"
    remember(fresh, ".", f"# Memory\n{shared}- [Retries](retry.md) - a summary of them\n")
    topic = (
        "---\nname: retry-limit\ndescription: Stripe is retried three times\nmetadata:\n"
        "  type: feedback\n---\n**Why:** limits."
    )
    remember(fresh, ".", topic, "retry.md")
    remember(fresh, "../live", f"{shared}- A live worktree learned this")
    remember(fresh, "../live", topic, "retry.md")
    remember(
        fresh, "../shop-pay", "- the test database needs a reset.\n- Kept branches are evidence too"
    )
    remember(fresh, "../w1", "- Its transcript names our branch", branch="spike")
    remember(fresh, ".claude/worktrees/x", "- It was inside our own tree")
    remember(fresh, "../shop-old", "- Its notes name src/pool.py here")
    remember(fresh, "../shop-admin", "- The neighbour has src/pool.py too")
    remember(fresh, "../blog", "- A deleted stranger wrote this", branch="main")
    remember(fresh, "../shop-maybe", "- Nobody can tell whose this is")
    assert fresh.json("import")["drafts"] == []

    report = fresh.json("import", "--from", "memory")
    assert sorted(titles(report)) == sorted(
        [
            *(
                "A live worktree learned this",
                "It was inside our own tree",
                "Kept branches are evidence too",
            ),
            *("Its notes name src/pool.py here", "Its transcript names our branch"),
            *("Stripe is retried three times", "The test database needs a reset"),
        ]
    )
    assert report["skipped"] == {
        "a duplicate": 3,
        "may be another project's memory": 1,
        "only points to another file": 1,
    }
    retry = drafts(fresh)["Stripe is retried three times"]
    assert (retry.type, retry.body, retry.source) == (
        "correction",
        "**Why:** limits.",
        "claude memory/retry.md",
    )
    assert fresh.at("../live").json("import", "--from", "memory")["drafts"] == []
    (unsure,) = (skip["where"] for skip in report["skips"] if skip["detail"])
    assert titles(fresh.json("import", unsure)) == ["Nobody can tell whose this is"]


def test_gemini_and_codex_give_only_this_projects_notes(fresh):
    home = fresh.at("../home")
    projects = {str(fresh.root): "shop", str(home.root): "home"}
    home.write(".gemini/projects.json", json.dumps({"projects": projects}))
    home.write(".gemini/tmp/shop/memory/MEMORY.md", "- Gemini learned this one here")
    home.write(".gemini/tmp/home/memory/MEMORY.md", "- Gemini learned that one elsewhere")
    group = (
        "# Task Group: Codex\napplies_to: cwd={}; reuse_rule=safe\n\n## Task 1: Fix\n### keywords\n"
        "- a, b, c, d\n\n## Reusable knowledge\n\n- Codex learned {} [Task 1]\n\n"
    )
    home.write(
        ".codex/memories/MEMORY.md",
        group.format(fresh.root, "this one") + group.format("/srv/x", "that one"),
    )
    report = fresh.json("import", "--from", "memory")
    assert titles(report) == ["Gemini learned this one here", "Codex learned this one"]
    assert report["drafts"][1]["source"] == "codex memories/MEMORY.md:10"
    assert report["skipped"] == {"about another project": 1}


def test_the_users_own_files_become_personal_lessons(fresh):
    fresh.write("../home/.claude/CLAUDE.md", "- Keep your answers short")
    fresh.write("../home/.learnings/documents/a.md", "---\nkey_insight: Pods die fast\n---\n")
    assert titles(fresh.json("import", "--from", "user")) == ["Keep your answers short"]
    fresh.reflect("drafts", "approve", "--all")
    assert [(hit["origin"]) for hit in fresh.json("recall", "answers")["hits"]] == ["user"]
    assert fresh.status() == []
    assert titles(fresh.json("import", "--from", "ainb")) == ["Pods die fast"]
