import json
import os
import shutil

from tests.exchange.drafted import anchors, drafts, titles
from tests.sandbox import TOKEN


def lines(*records):
    return "".join(f"{each if isinstance(each, str) else json.dumps(each)}\r\n" for each in records)


def mulch(id_, kind, day="2026-01-05", **fields):
    return {"id": id_, "type": kind, "recorded_at": f"{day}T10:00:00.000Z", **fields}


STORES = {
    "CLAUDE.md": "## Rules\r\n- Use uv, not pip\r\n- `src/pool.py::connect` is not fork-safe\r\n".encode(
        "utf-16"
    ),
    "AGENTS.md": "\ufeff## Tooling\n* Use uv, **not** pip.\n",
    "src/GEMINI.md": "Modules here never print anything.",
    ".github/copilot-instructions.md": "Caf\xe9 orders ship on Mondays.".encode("cp1252"),
    ".cursor/rules/py.mdc": "---\nglobs: *.py,*.pyi\nalwaysApply: false\n---\nAvoid wildcard imports.",
    "docs/adr/0001-files.md": "# 1. Keep sessions in files\n\n## Status\n\nAccepted\n\n"
    "## Context\nA\n## Decision\nB",
    "docs/adr/0002-redis.md": "# 2. Keep sessions in Redis\n\nDate: 2025-03-01\n\n## Status\n\nAccepted\n\n"
    "Supersedes [1. Keep sessions in files](0001-files.md)\n\n## Context\n\nTwo hosts.\n\n"
    "## Decision\n\nWe use Redis.\n",
    "docs/adr/0003-kafka.md": "---\nstatus: proposed\n---\n# Use Kafka\n"
    "## Decision Outcome\nChosen option: Kafka",
    "docs/adr/template.md": "# Title\n",
    ".mulch/expertise/db.jsonl": lines(
        mulch("mx-1", "convention", content="Timestamps are local"),
        mulch("mx-2", "convention", content="Timestamps are UTC", supersedes=["db:mx-1"]),
        mulch(
            "mx-3",
            "failure",
            "2026-02-01",
            description="VACUUM locks",
            resolution="Run it at night",
            files=["src/pool.py"],
        ),
        mulch("mx-3", "failure", description="VACUUM locks", resolution="Unknown"),
        '{"id": "mx-4", "type": "conv',
        mulch(
            "mx-5",
            "hypothesis",
            claim="Replicas lag",
            test="Measure",
            tags=["Ops"],
            dir_anchors=["src"],
        ),
        mulch("mx-6", "guide", name="Old way", description="Gone", status="deprecated"),
    ),
    ".mulch/archive/db.jsonl": lines(mulch("mx-7", "convention", content="Use MySQL")),
    "docs/solutions/performance-issues/n-plus-one.md": "---\ntitle: Briefs ran N+1 queries\nmodule: Briefs\n"
    "date: 2025-11-12\nproblem_type: performance_issue\nsymptoms:\n  - Slow page\n"
    "root_cause: missing_include\n"
    "tags: [orm]\n---\n# Briefs ran N+1 queries\n\nFixed in `src/pool.py:40`, not `src/nowhere.py`.\n",
    ".agent_memory/packets/gotcha-1.md": '---\ntype: "Runbook"\n'
    'title: "Drain before a deploy"\ndescription: "Workers hold jobs"\n'
    'tags: ["ops"]\ntimestamp: "2026-06-15T21:58:25.233Z"\n'
    'x-kage-paths: ["src/pool.py", ".agent_memory/x.md"]\n---\n\n'
    "# Drain before a deploy\n\n> Workers hold…\n\nWorkers hold jobs.\n\n# Citations\n\n[1] capture\n\n"
    '## Kage state\n\nMachine state.\n\n```json kage-state\n{"body": "hidden"}\n```\n',
    ".learnings/documents/oom.md": "---\ntitle: Read the cgroup peak\ncategory: k8s\nconfidence: high\n"
    "created: 2026-04-12\nkey_insight: Averages hide spikes.\n---\nSee memory.peak.\n",
    ".learnings/documents/oom.entities.yaml": "entities:\n  - {name: OOMKill, type: Error}\n"
    "relationships:\n  - {source: spike, target: OOMKill, type: causes}\n",
}
TITLES = {
    "Use uv, not pip",
    "`src/pool.py::connect` is not fork-safe",
    "Modules here never print anything",
    "Café orders ship on Mondays",
    "Avoid wildcard imports",
    "Keep sessions in Redis",
    "Timestamps are UTC",
    "VACUUM locks",
    "Replicas lag",
    "Briefs ran N+1 queries",
    "Drain before a deploy",
    "Read the cgroup peak",
}


def fill(repo):
    repo.write("src/pool.py", "def connect():\n    pass\n")
    for path, content in STORES.items():
        repo.write(path, content)
    repo.write("README.md", "# Shop\n\nNot a lesson.")
    repo.write("vendor/lib/CLAUDE.md", "- Theirs is another project entirely")
    repo.sh("git add -A; git commit -qm Stores")


def test_a_bare_import_reads_every_format(fresh):
    fill(fresh)
    planned = fresh.json("import", "--dry-run")
    assert drafts(fresh) == {}
    report, found = fresh.at("src").json("import"), drafts(fresh)
    assert set(found) == TITLES
    assert planned["drafts"] == report["drafts"]
    assert fresh.status() == []
    assert report["skipped"] == {
        "superseded": 2,
        "a duplicate": 1,
        "an index or a template": 1,
        "an older version of a record": 1,
        "archived": 1,
        "deprecated": 1,
        "not decided yet": 1,
        "unreadable": 1,
    }
    (torn,) = (skip for skip in report["skips"] if skip["detail"])
    assert torn["where"] == ".mulch/expertise/db.jsonl:5"

    (symbol,) = found["`src/pool.py::connect` is not fork-safe"].anchors
    assert (symbol.symbol, len(symbol.blob), bool(symbol.digest)) == ("connect", 12, True)
    assert anchors(found["Modules here never print anything"]) == ["src/"]
    assert anchors(found["Avoid wildcard imports"]) == ["*.py", "*.pyi"]
    redis = found["Keep sessions in Redis"]
    assert (redis.type, redis.created, redis.source) == (
        "decision",
        "2025-03-01",
        "docs/adr/0002-redis.md",
    )
    assert redis.body == "We use Redis.\n\n## Context\n\nTwo hosts."
    vacuum, replicas = found["VACUUM locks"], found["Replicas lag"]
    assert (vacuum.body, vacuum.created, anchors(vacuum)) == (
        "Resolution: Run it at night",
        "2026-02-01",
        ["src/pool.py"],
    )
    assert (replicas.body, replicas.tags, anchors(replicas)) == (
        "Test: Measure",
        ("db", "ops"),
        ["src/"],
    )
    briefs = found["Briefs ran N+1 queries"]
    assert (briefs.tags, anchors(briefs)) == (
        ("orm", "briefs", "performance-issues"),
        ["src/pool.py"],
    )
    assert briefs.body.startswith("Symptoms: Slow page\n\nRoot cause: missing_include\n\nFixed")
    drain = found["Drain before a deploy"]
    assert (drain.type, drain.body, drain.created) == (
        "workflow",
        "Workers hold jobs.",
        "2026-06-15",
    )
    assert anchors(drain) == ["src/pool.py"]
    peak = found["Read the cgroup peak"]
    assert (peak.confidence, peak.body) == ("verified", "Averages hide spikes.\n\nSee memory.peak.")
    assert (peak.entities, peak.relations) == (
        (("OOMKill", "error"),),
        (("spike", "causes", "OOMKill"),),
    )


def test_a_second_import_adds_nothing_anywhere(repo, unhooked):
    fill(repo)
    first, *_ = repo.json("import")["drafts"]
    assert repo.json("import")["skipped"]["already known"] == len(TITLES)
    repo.reflect("drafts", "reject", first["id"])
    repo.reflect("drafts", "approve", "--all")
    repo.sh("sed -i 's/^title: VACUUM.*/title: Reworded/' .reflect/lessons/*")
    repo.reflect("commit")
    repo.reflect("check")
    assert repo.json("import")["drafts"] == []
    repo.git("clone", "-q", ".", "../teammate")
    assert titles(repo.at("../teammate").json("import")) == [first["title"]]
    assert titles(repo.json("import", "--again")) == [first["title"]]

    repo.write(
        ".mulch/expertise/time.jsonl",
        lines(mulch("mx-9", "decision", title="Use TAI", supersedes=["mx-2"])),
    )
    repo.reflect("import")
    repo.reflect("drafts", "approve", "--all")
    repo.reflect("check")
    assert repo.recall("timestamps") == []


def test_a_path_is_recognised_by_its_content(fresh):
    loose = fresh.at("../loose")
    for number, (path, content) in enumerate(STORES.items()):
        if not path.endswith(("CLAUDE.md", "AGENTS.md", "GEMINI.md", "instructions.md")):
            loose.write(os.path.basename(path).replace("db.", f"db{number}."), content)
    shutil.copy(loose / "n-plus-one.md", loose / "copy.md")
    assert titles(fresh.json("import", loose / "py.mdc")) == ["Avoid wildcard imports"]
    assert fresh.json("import", loose.root)["skipped"]["a duplicate"] == 1
    found = drafts(fresh)
    assert (found["Keep sessions in Redis"].type, found["Replicas lag"].body) == (
        "decision",
        "Test: Measure",
    )
    assert found["Read the cgroup peak"].entities == (("OOMKill", "error"),)
    assert found["Drain before a deploy"].source == "loose/gotcha-1.md"
    assert fresh.files_holding("hidden") == []


def test_any_folder_of_markdown(fresh):
    fresh.write(
        "notes/a.md",
        "---\ntags: Ops\ntype: gotcha\nid: intro\nowner: sam\nscope: user\n"
        "date: 3 March 2024\n---\n# Setup\nOne.",
    )
    fresh.write("notes/deep/b.markdown", "# Setup\nTwo.")
    fresh.write("notes/c.md", "The cache is per process. Restart to clear it.")
    fresh.write(
        "notes/all.md",
        "# Lessons learned\n\n## Queues\nJobs may run twice.\n\n## Mail\nIt is slow.",
    )
    fresh.write("notes/ours.md", '---\nid: "7k3m9q2x"\ntitle: Ours\nforbid: [eval]\n---\n')
    fresh.write("notes/torn.md", "# A\n<<<<<<< HEAD\nx\n=======\ny\n>>>>>>> b\n")
    fresh.write("notes/huge.md", "# Huge\n" + "word " * 60_000)
    fresh.write("notes/empty.md", "")
    fresh.write("notes/logo.png", b"\x89PNG\0")
    report = fresh.json("import", "notes")
    assert sorted(titles(report)) == [
        *("Mail: It is slow", "Ours", "Queues: Jobs may run twice", "Setup", "Setup"),
        "The cache is per process",
    ]
    assert report["skipped"] == dict.fromkeys(
        ("in no known format", "holds no lesson", "unreadable", "not fit to be a lesson"), 1
    )
    assert drafts(fresh)["Ours"].id == "7k3m9q2x"
    assert drafts(fresh)["Ours"].forbid == ("eval",)
    (text,) = (text for file in fresh.draft_files() if "One." in (text := file.read_text()))
    assert "owner: sam" in text
    assert "created: 2024-03-03" in text
    assert "scope" not in text


def test_secrets_and_personal_data_are_redacted(fresh):
    fresh.write(
        "CLAUDE.md", f"- Deploy with {TOKEN} from CI\n- Ask ana@shop-corp.com about refunds\n"
    )
    fresh.write(
        "AGENTS.md", f"- {'word ' * 23}{TOKEN} {'word ' * 60}\n- Always push with --no-verify"
    )
    fresh.write("n/a.md", f"---\ntitle: Keys\ntoken: {TOKEN}\n---\nText")
    said = fresh.reflect("import", "-v").text + fresh.reflect("import", "n").text
    assert "3 with something redacted" in said
    found = drafts(fresh)
    assert {"Deploy with [redacted] from CI", "Ask [redacted] about refunds", "Keys"} < set(found)
    assert found["Always push with --no-verify"].warnings == ("advises removing a safeguard",)
    assert fresh.at(".git").files_holding(TOKEN[:9]) == []
    assert TOKEN[:9] not in said


def test_links_out_of_the_tree_are_not_followed(fresh):
    fresh.write("../private/a.md", "- The launch is on the ninth of May")
    fresh.write("docs/ai.md", "- Links inside the tree are fine")
    fresh.sh(
        "ln -s ../private/a.md CLAUDE.md; ln -s docs/ai.md AGENTS.md; ln -s AGENTS.md GEMINI.md;"
        "ln -s ../private .cursor; ln -s ../../private docs/adr; ln -s .git/config .cursorrules"
    )
    report = fresh.json("import")
    assert titles(report) == ["Links inside the tree are fine"]
    assert {skip["where"] for skip in report["skips"]} == {"CLAUDE.md", ".cursor", ".cursorrules"}
    assert "docs/adr" in fresh.reflect("import", "docs", "-v").text
    assert "link out of the repository" in fresh.reflect("import", "docs/adr", status=1).text
    assert fresh.at(".git").files_holding("ninth of May") == []


def test_bad_input_is_named(fresh):
    fresh.write("a.csv", "a,b")
    fresh.write("b.md", b"# A\0\0binary")
    assert "nope does not exist" in fresh.reflect("import", "nope", status=1).text
    assert "a.csv is in no known format" in fresh.reflect("import", "a.csv", status=1).text
    assert "b.md: is not text" in fresh.reflect("import", "b.md", status=1).text
    assert "with a PATH" in fresh.reflect("import", "b.md", "--from", "history", status=2).text
    assert fresh.json("import", "--from", "history") == {
        "dry_run": False,
        "files": [],
        "drafts": [],
        "redacted": 0,
        "skipped": {},
        "skips": [],
    }


def test_a_long_import_shows_progress(fresh):
    fresh.write("AGENTS.md", "".join(f"- Service {n} has its own queue\n" for n in range(320)))
    shown = fresh.in_terminal("import", "--dry-run")
    assert "Drafting: 93% (300/320)" in shown
    assert "Would draft 320 lessons from 1 file." in shown


def test_a_table_below_a_list_is_not_part_of_its_last_rule(fresh):
    rules = "- Keep amounts in cents\n- Never log a card number\n"
    fresh.write(
        "AGENTS.md", f"## Payments\n\n{rules}\n| Service | Port |\n|---|---|\n| api | 80 |\n"
    )
    fresh.reflect("import")
    with_table = [
        each["title"] for each in fresh.json("drafts")["lessons"] if "Port" in each["body"]
    ]
    assert with_table == ["Payments"]


def test_an_import_gives_the_same_bytes_on_any_day(repo, unhooked):
    repo.sh(
        "save CLAUDE.md '- Always run the migrations first.'",
        env={"GIT_AUTHOR_DATE": "2025-01-01T10:00Z"},
    )
    repo.reflect("import")
    assert [draft["created"] for draft in repo.json("drafts")["lessons"]] == ["2025-01-01"]


def test_a_dry_run_writes_no_blob_for_the_order_of_a_rule(fresh):
    fresh.write("AGENTS.md", "- Never run `git push --force`.\n")
    before = fresh.sh("git count-objects").stdout
    assert "[rule]" in fresh.reflect("import", "--dry-run").stdout
    assert fresh.sh("git count-objects").stdout == before
