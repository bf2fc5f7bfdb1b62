import json
import os
import re
import signal
from pathlib import Path

import pytest

from tests.agent.talk import Agent
from tests.learning.past import plant_lesson
from tests.reports.stores import browsed, commit_all, data_of
from tests.sandbox import TOKEN


def test_with_no_browser_it_prints_the_path_and_leaves_the_tree_clean(fresh):
    done = fresh.reflect("browse")
    assert done.stdout == f"{fresh.root}/.git/reflect/browse.html\n"
    assert "no browser" in done.stderr
    assert data_of(done.stdout.strip())["lessons"] == ([])
    assert fresh.status() == ([])
    assert fresh.json("browse", env={"BROWSER": "false"})["opened"] is False


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a named pipe")
def test_it_does_not_wait_for_the_browser_or_run_code_from_the_clone(fresh):
    told = fresh / "../told"
    os.mkfifo(told)
    program = fresh.script("../browser", f'echo "$$ $1" > {told}; exec sleep 600')
    fresh.write("webbrowser.py", "raise SystemExit(1)")
    found = fresh.json("browse", "-o", "a page.html", env={"BROWSER": str(program)})
    assert found["opened"] is True
    pid, address = told.read_text().split()
    os.kill(int(pid), signal.SIGTERM)
    assert address == (fresh / "a page.html").as_uri()
    assert found["bytes"] == (fresh / "a page.html").stat().st_size


def test_where_the_page_may_go(fresh):
    assert fresh.reflect("browse", "-o", "-").stdout.startswith("<!doctype html>")
    assert "cannot both go" in fresh.refusal("browse", "-o", "-", "--json", status=2)
    assert "is not a file" in fresh.reflect("browse", "-o", "..", status=1).stderr
    (fresh / "page.html").symlink_to(kept := fresh.write("../kept", "mine"))
    assert "symbolic link" in fresh.reflect("browse", "-o", "page.html", status=1).stderr
    assert kept.read_text() == "mine"


def test_what_is_private_is_nowhere_in_the_file_unless_asked_for(repo):
    shared = repo.add("Shared `common_name`")
    draft = repo.add("Zebra `common_name`", "--draft", "--supersedes", shared)
    repo.add("Yak `yak_shaver`", "--scope", "user")
    repo.reflect("dispute", draft, "-m", "Zebra again")
    repo.write_draft("zebra.md", "---\ntype: [\n---\n")

    def words(*flags):
        found = repo.json("browse", "--no-open", *flags)
        text = Path(found["path"]).read_text()
        assert str(repo.root.parent) not in text
        return found["private"], set(re.findall(f"[Zz]ebra|Yak|yak_shaver|{draft}", text))

    assert words("--drafts") == (1, {"Zebra", draft})
    assert words("--user") == (1, {"Yak", "yak_shaver"})
    assert words() == (0, set())


def test_no_credential_reaches_the_page(fresh):
    plant_lesson(fresh, "leak", "Leak", body=f"Use {TOKEN}")
    fresh.write(f".reflect/lessons/{TOKEN}.md", "# Use --no-verify")
    fresh.sh(f"put auth/{TOKEN}.py; git switch -qc {TOKEN}")
    commit_all(fresh, 1, f"Add {TOKEN}")
    text = fresh.reflect("browse", "-o", "-").stdout
    assert '"title":"Leak"' in text
    assert TOKEN.lower() not in text.lower()


def test_history_follows_a_rename_and_stops_where_a_shallow_clone_does(fresh):
    def history(repo):
        data = browsed(repo)
        (lesson,) = data["lessons"]
        edits = [(action, data["commits"][index]["subject"]) for action, index in lesson["edits"]]
        return edits, "uncommitted" in lesson

    fresh.sh(
        """save .reflect/lessons/a.md '# One' Write; save .reflect/lessons/a.md '# Two' Reword
        git mv .reflect/lessons/a.md .reflect/lessons/b.md; git commit -qm Move
        git clone -q --depth 1 "file://$PWD" ../shallow; put .reflect/lessons/b.md '# Three'"""
    )
    assert history(fresh) == ([("renamed", "Move"), ("edited", "Reword"), ("added", "Write")], True)
    assert history(fresh.at("../shallow")) == ([("present", "Move")], False)


def test_the_risk_view_has_the_verdicts_of_risk_each(fresh):
    fresh.write("big.py", "".join(f"value_{n} = {n}\n" for n in range(3000)))
    commit_all(fresh, 2, "Add much")
    fresh.write("client.py", "requests.get(url, verify=False)\n")
    commit_all(fresh, 1, "Call out")
    rows = map(json.loads, fresh.reflect("risk", "--each", "--json").stdout.splitlines())
    expected = {row["commit"][:10]: (row["score"], row["reason"]) for row in rows}
    changes = {change["subject"]: change for change in browsed(fresh)["changes"]}
    assert {
        c["id"]: (c["score"], c["reason"]) for c in changes.values()
    }.items() <= expected.items()
    assert "large diff" in changes["Add much"]["reason"]
    assert changes["Call out"]["signals"][0].startswith("client.py:1 ")


def test_commits_that_there_is_no_time_to_read_say_so(fresh, monkeypatch):
    for days, name in ((2, "old"), (1, "new")):
        fresh.write(f"{name}.py", "requests.get(url, verify=False)\n")
        commit_all(fresh, days, name)
    monkeypatch.setattr("reflectgit.reports.page._READING_SECONDS", 1e-9)
    done = fresh.reflect("browse", "--no-open")
    changes = {change["subject"]: change for change in data_of(done.stdout.strip())["changes"]}
    assert changes["new"]["signals"]
    assert changes["old"]["reason"] == "no sensitive paths; its lines were not read"
    assert "were not read. Each run reads more" in done.stderr


def test_rules_are_in_words_and_private_counts_only_when_asked_for(fresh):
    fresh.reflect("init", "--hooks", "none")
    plant_lesson(fresh, "pnpm", "Use pnpm", front="forbid_command: [npm ci]\nenforce: warn")
    for session in ("first", "second"):
        assert Agent(fresh, session=session).tries("npm ci")
    assert fresh.recall("pnpm") == ["Use pnpm"]
    (lesson,) = browsed(fresh)["lessons"]
    assert lesson["rules"] == [
        {"words": ["", "npm ci", " may not be run"], "state": "warn", "note": ""}
    ]
    assert "counts" not in lesson
    (lesson,) = browsed(fresh, "--counts")["lessons"]
    assert lesson["counts"].items() >= {"served": 1, "stopped": 2, "overridden": 0}.items()


@pytest.mark.parametrize("lost", ["HEAD~2:a.py", "HEAD~1:a.py", "HEAD:a.py"])
def test_a_missing_blob_stops_neither_the_page_nor_a_cycle(fresh, lost):
    for number in range(3):
        fresh.write("a.py", f"def total():\n    return {number}\n")
        commit_all(fresh, 3 - number, "Fix the total\n\nConfidence: 0.7")
    blob = fresh.git("rev-parse", lost).strip()
    (fresh / f".git/objects/{blob[:2]}/{blob[2:]}").unlink()
    assert len(browsed(fresh)["changes"]) == 3
    fresh.reflect("cycle")
