import json
import os

import pytest

from tests.agent.talk import held, transcript
from tests.sandbox import TOKEN

ORDERS = """# Shop

- `src/` - the code

## Never

- Run `npm install`,
  since it writes a second lock file

## Testing

Run the tests like this:

```sh
npm test
```

- Keep functions small.
"""
NO_NPM = ("Use pnpm", "--source", "AGENTS.md:7", "--forbid-command", "npm install")
FAILING = [
    ("run", "npm test 2>&1 | tail", 0, "sh: 1: vitest: not found"),
    ("run", "pnpm install && npm test", 0, "ok"),
]


@pytest.fixture
def shop(repo, unhooked):
    repo.write("AGENTS.md", ORDERS)
    repo.sh("git add -A; git commit -qm Orders")
    return repo


def orders(repo, *keys):
    return [tuple(map(order.get, keys)) for order in repo.json("audit")["orders"]]


def talk(repo, *steps, times=3):
    return [held(repo, steps, f"talk{n}", f"2026-01-0{n + 1}") for n in range(times)]


def test_with_nothing_to_read_it_says_what_it_looked_for(fresh):
    screen = fresh.reflect("audit").stdout
    assert all(name in screen for name in ("AGENTS.md", "Claude Code", "Codex"))
    assert os.listdir(fresh.root) == [".git"]


def test_it_needs_no_init_and_lists_orders_requests_and_failures(fresh):
    fresh.write("AGENTS.md", ORDERS)
    talk(fresh, ("user", f"Use {TOKEN}. And update the changelog"), ("user", "ok commit"), *FAILING)
    found = fresh.json("audit")
    assert [(each["line"], each["context"][-1]) for each in found["orders"]] == [
        (7, "Never"),
        (12, "Testing"),
        (18, "Testing"),
    ]
    (request,) = found["repeated"]
    assert request["text"] == "Use [redacted]. And update the changelog"
    assert found["failures"] == [
        {
            "command": "npm test 2>&1 | tail",
            "error": "sh: 1: vitest: not found",
            "fix": "pnpm install && npm test",
            "conversations": 3,
            "source": "AGENTS.md:12",
        }
    ]
    screen = fresh.reflect("audit").stdout
    assert "0 enforced, 0 not checkable, 3 not yet looked at" in screen
    assert "Read 3 conversations, from 2026-01-01 to 2026-01-03" in screen
    assert "Never: Run `npm install`" in screen
    assert screen.endswith("Next: `git reflect init --agent claude`.\n")
    assert (sorted(os.listdir(fresh.root)), fresh.files_holding(TOKEN)) == (
        [".git", "AGENTS.md"],
        [],
    )


@pytest.mark.parametrize(
    "failure",
    [
        ("run", "pytest", 1, "FAILED tests/test_a.py::test_b - FileNotFoundError: not found"),
        ("run", "make", 1, "<tool_use_error>Sibling tool call errored</tool_use_error>"),
        ("run", "ls docs", 2, "ls: docs: No such file or directory"),
        ("run", "grep -rn found . | head", 0, "src/a.py:3:    raise Missing('not found')"),
        ("run", "tsc", 2, "src/a.ts(3,1): error TS2304: Cannot find name 'x'"),
    ],
)
def test_red_tests_and_the_like_are_no_failures(fresh, failure):
    talk(fresh, failure, ("run", f"{failure[1]} other", 0, "ok"))
    assert fresh.json("audit")["failures"] == []


def test_what_a_lesson_answers_is_left_out(repo):
    talk(repo, ("user", "Please update the changelog"), *FAILING)
    repo.add("The changelog is in reverse order", "-m", "Tests are in spec/")
    assert [len(repo.json("audit")[key]) for key in ("repeated", "failures")] == [1, 1]
    repo.add("Update the changelog with each change")
    repo.add("Run `pnpm install` before `npm test`", "--draft")
    assert [len(repo.json("audit")[key]) for key in ("repeated", "failures")] == [0, 0]


def test_named_transcripts_alone_are_read_and_a_foreign_one_is_named(repo):
    first, *_ = talk(repo, ("user", "Hello"))
    done = repo.reflect("audit", "--json", "--transcript", first, "--transcript", "base.txt")
    assert json.loads(done.stdout)["conversations"] == 1
    assert "base.txt is not a transcript" in done.stderr


@pytest.mark.parametrize("saved", ["utf-8-sig", "utf-16"])
def test_links_copies_and_imports_are_each_read_once(shop, saved):
    (shop / "AGENTS.md").write_text(f"{ORDERS}\n@docs/more.md\n", encoding=saved, newline="\r\n")
    (shop / "CLAUDE.md").symlink_to("AGENTS.md")
    shop.write("docs/more.md", "Never commit to main.\n\n@../AGENTS.md\n")
    id_ = shop.add("Use pnpm", "--source", "CLAUDE.md:8", "--forbid-command", "npm")
    assert orders(shop, "path", "line", "lesson") == [
        ("AGENTS.md", 7, id_),
        ("AGENTS.md", 12, None),
        ("AGENTS.md", 18, None),
        ("docs/more.md", 1, None),
    ]


def test_an_order_is_drafted_then_enforced_and_counts_how_often_it_was_broken(shop):
    talk(shop, ("run", "npm install left-pad"), times=2)
    shop.reflect("drafts", "reject", shop.add(*NO_NPM, "--draft"))
    assert orders(shop, "status")[0] == ("rejected",)
    id_ = shop.add(*NO_NPM, "--draft")
    assert orders(shop, "status", "lesson", "draft")[0] == ("drafted", None, id_)
    shop.reflect("drafts", "approve", id_)
    assert orders(shop, "status", "lesson", "broken")[0] == ("enforced", id_, 2)
    assert "enforced, broken 2 times" in shop.reflect("audit").stdout


@pytest.mark.parametrize(
    ("rule", "line"),
    [
        (("--forbid", "print("), "echo 'print(1)' >> a.py; echo 'print(2)' >> a.py"),
        (("--forbid-message", "WIP"), "echo 1 >> a.py; git add a.py; git commit -m WIP"),
        (("--require-change", "NEWS", "--file", "a.py"), "echo 1 >> a.py; git commit -am WIP"),
    ],
)
def test_a_mistake_and_its_commit_count_once(shop, rule, line):
    talk(shop, ("run", line), times=1)
    shop.add("A rule", "--draft", "--source", "AGENTS.md:18", *rule)
    counts = [orders(shop, "broken")[-1]]
    for _ in ("the agent's", "a person's own"):
        shop.sh("printf 'print(1)\\nprint(2)\\n' >> a.py; git add a.py; git commit -qm WIP")
        counts.append(orders(shop, "broken")[-1])
    assert counts == [(1,), (1,), (2,)]


def test_a_draft_that_was_approved_on_another_branch_is_not_rejected(shop):
    shop.git("switch", "-qc", "rules")
    shop.reflect("drafts", "approve", shop.add(*NO_NPM, "--draft"))
    shop.sh("git add -A; git commit -qm Rule; git switch -q main")
    assert orders(shop, "status")[0] == ("approved",)


def test_an_order_is_not_checkable_for_as_long_as_its_words_stay(shop):
    assert "no order at" in shop.reflect("audit", "--not-checkable", "AGENTS.md:2", status=1).stderr
    shop.add(*NO_NPM)
    shop.reflect("audit", "--not-checkable", "AGENTS.md:1-18")
    shop.write("AGENTS.md", "\n\n" + ORDERS.replace("small", "under 50 lines"))
    assert orders(shop, "status") == [("enforced",), ("not checkable",), ("not yet looked at",)]


def test_a_free_text_source_ties_nothing(shop):
    text = "---\ntitle: Use pnpm\nsource: AGENTS.md:7\nforbid_command: npm\n---\n"
    shop.reflect("add", stdin=text)
    assert orders(shop, "lesson")[0] == (None,)


def test_a_passage_is_followed_when_it_moves(shop):
    id_ = shop.add(*NO_NPM)
    shop.write("AGENTS.md", f"Hello\n\n{ORDERS}")
    assert (orders(shop, "line", "lesson")[0], shop.json("check")["problems"]) == ((9, id_), [])
    shop.git("mv", "AGENTS.md", "CLAUDE.md")
    assert shop.json("check", "--fix")["fixed"][0]["to"] == "CLAUDE.md:9-10"


@pytest.mark.parametrize(
    ("old", "new", "state"),
    [
        ("npm install", "yarn install", "changed"),
        ("lock file", "lock file, except in web/", "changed"),
        ("lock file", "lock file,\n  except in web/", "changed"),
        ("- Run `npm install`,\n  since it writes a second lock file\n", "", "gone"),
    ],
)
def test_check_and_review_flag_a_passage_that_changes_or_goes(shop, old, new, state):
    id_ = shop.add(*NO_NPM)
    shop.write("AGENTS.md", ORDERS)
    shop.sh("git add -A; git commit -qm Rule; git checkout -qb work")
    shop.write("AGENTS.md", ORDERS.replace(old, new))
    shop.sh("git commit -qam Reword")
    (problem,) = shop.json("check")["problems"]
    assert problem["message"].startswith("the passage AGENTS.md:7-8 ")
    (stale,) = shop.json("review", "main..work")["stale"]
    assert (stale["id"], stale["anchors"][0]["state"]) == (id_, state)
    shop.reflect("confirm", id_, "--drop-gone")
    assert shop.json("check")["problems"] == []


def test_a_passage_takes_in_its_code(shop):
    shop.add("Test", "--source", "AGENTS.md:12", "--require-command", "npm test")
    shop.write("AGENTS.md", ORDERS.replace("npm test", "pnpm test"))
    assert orders(shop, "status")[1] == ("changed",)
    assert "git reflect confirm" in shop.json("audit")["next"]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("AGENTS.md", "names no line"),
        ("AGENTS.md:2", "blank"),
        ("AGENTS.md:99", "ends at line 18"),
        ("NOPE.md:1", "does not exist"),
        (".env:1", "no instruction file"),
        ("../home/.gitconfig:1", "inside the repository"),
    ],
)
def test_a_bad_source_is_refused(shop, source, cause):
    shop.write(".env", "A=1\n")
    assert cause in shop.reflect("add", "--draft", "X", "--source", source, status=1).stderr


def test_a_tied_lesson_is_not_exported_and_one_from_an_ignored_file_is_personal(shop):
    shop.add(*NO_NPM)
    assert shop.json("export", "-")["lessons"] == []
    shop.write("CLAUDE.local.md", "Never run `sudo`.\n")
    id_ = shop.add(
        "No sudo", "--draft", "--source", "CLAUDE.local.md:1", "--forbid-command", "sudo"
    )
    shop.reflect("drafts", "approve", id_)
    assert shop.json("show", id_)["origin"] == "user"
    assert ("CLAUDE.local.md", id_) in orders(shop, "path", "lesson")


@pytest.fixture
def distiller(shop):
    """A `claude` of our own, which answers with some lessons and keeps each question."""
    shop.script("../bin/claude", "cat >> ~/asked; cat ~/answer")
    shop.env["PATH"] = f"{shop / '../bin'}:{shop.env['PATH']}"
    shop.git("config", "reflect.distiller", "auto")

    def answer(*lessons):
        shop.write("../home/answer", json.dumps({"result": json.dumps({"lessons": lessons})}))

    return answer


def test_write_needs_the_persons_own_distiller(shop):
    assert "reflect.distiller" in shop.reflect("audit", "--write", status=1).stderr


def test_write_drafts_what_can_be_checked_and_repeats_nothing(shop, distiller):
    talk(shop, ("user", f"Update the changelog. {TOKEN}"), *FAILING)
    distiller(
        {"source": "AGENTS.md:7", "title": "No npm", "--forbid-command": "npm", "id": "chosen"},
        {"source": "AGENTS.md:12", "title": "Broken", "forbid": ["re:("]},
        {"source": "AGENTS.md:18", "title": "Only a copy"},
        {"source": "request 1", "title": f"Keep notes {TOKEN}", "confidence": "user-confirmed"},
    )
    done = shop.reflect("audit", "--write")
    assert "AGENTS.md:12 was refused" in done.stderr
    assert "`npm` may not be run" in done.stdout
    assert orders(shop, "status") == [("drafted",), ("not yet looked at",), ("not checkable",)]
    drafts = shop.json("drafts")["lessons"]
    assert {(each["title"], each["confidence"]) for each in drafts} == {
        ("No npm", "single-incident"),
        ("Keep notes [redacted]", "single-incident"),
    }
    asked = (shop / "../home/asked").read_text()
    assert ("vitest: not found" in asked, TOKEN in asked, shop.status()) == (True, False, [])

    shop.reflect("drafts", "reject", *(each["id"] for each in drafts))
    assert shop.json("audit", "--write")["drafted"] == []
    assert (shop / "../home/asked").read_text() == asked


def test_a_distiller_that_fails_has_judged_nothing(shop, distiller):
    shop.write("../home/answer", json.dumps({"result": "I would rather chat"}))
    assert "did not answer" in shop.reflect("audit", "--write", status=1).stderr
    distiller({"source": "elsewhere", "title": "X", "forbid_command": ["npm"]})
    shop.reflect("audit", "--write")
    assert set(orders(shop, "status")) == {("not yet looked at",)}


def test_a_forked_conversation_repeats_nothing(fresh):
    (file,) = talk(fresh, ("user", "Update the changelog"), *FAILING, times=1)
    for name in ("fork1", "fork2"):
        file.with_stem(name).write_text(file.read_text().replace("talk0", name))
    found = fresh.json("audit")
    assert (found["conversations"], found["repeated"], found["failures"]) == (3, [], [])


@pytest.mark.parametrize("client", ["claude", "codex", "copilot", "gemini"])
def test_each_clients_transcripts_are_counted(fresh, client):
    steps = [
        ("user", "Remember to regenerate the protobuf bindings after you edit the schema"),
        ("run", "pytest", 1, "ModuleNotFoundError: No module named 'shop'"),
        ("run", "uv run pytest", 0, "ok"),
    ]
    files = (transcript(fresh, client, steps, f"talk{number}") for number in range(3))
    found = fresh.json("audit", *(f"--transcript={file}" for file in files))
    assert [(each["text"], each["conversations"]) for each in found["repeated"]] == [
        (steps[0][1], 3)
    ]
    assert [(each["fix"], each["conversations"]) for each in found["failures"]] == [
        (steps[2][1], 3)
    ]


@pytest.mark.parametrize(
    ("status", "error", "output"),
    [
        (1, "Error: Cannot find module 'vite'", "{}\n    at load (/app/a.js:12:3)"),
        (0, "./build.sh: line 3: protoc: command not found", "building\n" * 40 + "{}"),
    ],
)
def test_an_error_is_found_in_long_output(fresh, status, error, output):
    talk(fresh, ("run", "./build.sh 2>&1 | tail -50", status, output.format(error)), times=2)
    assert [each["error"] for each in fresh.json("audit")["failures"]] == [error]


def test_a_lesson_with_no_rule_or_an_expired_one_enforces_nothing(shop):
    shop.add(*NO_NPM, "--expires", "2020-01-01")
    shop.reflect("drafts", "approve", shop.add("Small", "--draft", "--source", "AGENTS.md:18"))
    assert orders(shop, "status") == [("not yet looked at",)] * 2 + [("not checkable",)]


def test_praise_is_no_request(fresh):
    praise = ["Perfect, that worked", "Awesome, the tests pass now", "Nice job, thank you"]
    asked = "Perfect, now update the changelog"
    talk(fresh, *(("user", text) for text in (*praise, asked)), times=4)
    assert [each["text"] for each in fresh.json("audit")["repeated"]] == [asked]


@pytest.mark.parametrize(
    ("above", "below"),
    [("", "- Run `sudo`\n"), ("- Run `sudo`\n\n", ""), ("- Ask\n", "- Run `su`\n")],
)
def test_an_order_that_comes_beside_a_reworded_one_is_not_enforced_by_its_rule(shop, above, below):
    id_ = shop.add(*NO_NPM)
    shop.reflect("commit")
    old = "- Run `npm install`,\n  since it writes a second lock file\n"
    shop.write(
        "AGENTS.md",
        ORDERS.replace(old, f"{above}- Run `npm install`: it writes a lock file\n{below}"),
    )
    for status in ("changed", "enforced"):
        tied = [text for text, each in orders(shop, "text", "status") if each == status]
        assert tied == ["- Run `npm install`: it writes a lock file"]
        shop.reflect("confirm", id_)


def test_confirm_says_how_to_tie_a_lesson_whose_order_is_gone(shop):
    id_ = shop.add(*NO_NPM)
    shop.sh("git reflect commit; git rm -q AGENTS.md")
    assert f"`git reflect edit {id_} --source`" in shop.reflect("confirm", id_).stderr


def test_an_imported_rule_enforces_its_order(shop):
    shop.write(
        "AGENTS.md", "# Shop\n\n## Git\n\n- Keep it small.\n- Never run `git push --force`.\n"
    )
    shop.sh("git reflect import; git reflect drafts approve --all")
    assert [line for line, status in orders(shop, "line", "status") if status == "enforced"] == [6]
