import json
import random
from pathlib import Path

import pytest

from reflectgit.base.globs import PathSet
from reflectgit.guardrails.stated.read import instructions, with_stated_rules
from reflectgit.lesson import rule_syntax
from reflectgit.lesson.model import Lesson

exists = PathSet(["src/app.py", "gen/api.py", "migrations/0001_init.sql", "uv.lock"]).first
CASES = Path(__file__).parents[2] / "benchmarks/stated/tuning/cases.jsonl"


def read(text, lasting=False):
    return with_stated_rules(Lesson("", "Title"), text, has, lasting=lasting)


def has(pattern):
    return pattern != "uv.lock/" and not pattern.endswith(".py/") and bool(exists(pattern))


@pytest.mark.parametrize(
    ("text", "kind", "patterns"),
    [
        ("No, use pnpm, not npm.", "forbid_command", ["npm"]),
        ("use uv insted of pip", "forbid_command", ["pip|pip3"]),
        ("use pip3, not pip", "forbid_command", ["pip"]),
        ("Don’t ever force push", "forbid_command", ["git push --force|-f"]),
        ("Never push to main", "forbid_command", ["git push * main"]),
        ("Never use `--force` with `git push`", "forbid_command", ["git push --force|-f"]),
        ("We use pnpm here", "forbid_command", ["npm", "yarn", "bun install"]),
        ("You ran `git clean`. Never do that again.", "forbid_command", ["git clean"]),
        ("can you add to CLAUDE.md that sudo is banned?", "forbid_command", ["sudo"]),
        ("Never:\n- run `a b`\n- use sudo", "forbid_command", ["a b", "sudo"]),
        ("The gen folder is generated. Don't edit it.", "protect", ["gen/"]),
        ("You edited uv.lock again. Stop doing that.", "protect", ["uv.lock"]),
        ("never edit api.py or uv.lock", "protect", ["**/api.py", "uv.lock"]),
        ("Never commit without running `a && b c`", "require_command", ["a", "b c"]),
        ("Update CHANGELOG.md with every change", "require_change", ["CHANGELOG.md"]),
        ("never delete branches with git branch -D", "forbid_command", ["git branch -D"]),
        ("uv.lock is managed by uv, never edit it", "protect", ["uv.lock"]),
        ("I need you to stop rebasing my branches", "forbid_command", ["git rebase"]),
        ("I told you to stop `npm start`", "forbid_command", []),
        ("Do not, under any circumstances, run `a b`", "forbid_command", ["a b"]),
        ("It's `docker compose`, not `docker-compose`", "forbid_command", ["docker-compose"]),
        ("Replace npm with pnpm from now on", "forbid_command", ["npm"]),
        ("Replace npm with pnpm in the README", "forbid_command", []),
        ("Update your instructions so that you never edit gen/", "protect", ["gen/"]),
        ("gen/api.py is generated. Edit the spec instead.", "protect", ["gen/api.py"]),
        ("src/app.py is generated wrong, fix the import instead", "protect", []),
        ("Make it a habit to run `a b` before each commit", "require_command", ["a b"]),
        ("Quit adding @ts-ignore to make errors go away", "forbid", ["word:@ts-ignore"]),
        ("Never use `time.sleep` in tests", "forbid", []),
        ("Never edit existing migrations", "protect", ["existing:migrations/"]),
        ("Don't change a migration once it has been merged", "protect", ["existing:migrations/"]),
        ("Never edit migrations/, add a new one", "protect", ["existing:migrations/"]),
        ("Never run tests with sudo", "forbid_command", []),
        ("use red, not black", "forbid_command", []),
        ("no more console.log", "forbid", ["ast:console.log($$$)"]),
        ("Always use `now(UTC)`, never `now()`", "forbid", ["ast:now()"]),
    ],
)
def test_an_instruction_gets_its_rules(text, kind, patterns):
    assert read(text).rules == [(kind, pattern) for pattern in patterns]


def test_a_rule_keeps_its_place_and_its_moment():
    lesson = read("After changing src/, always run `make types` before you push")
    assert (lesson.require_command, lesson.before) == (("make types",), ("push",))
    assert list(map(str, lesson.anchors)) == ["src/"]


def test_what_needs_asking_first_stays_a_warning_when_approved():
    lesson = read("Never run `git push` without asking me")
    assert (lesson.forbid_command, lesson.enforce) == (("git push",), "warn")


def test_one_rules_place_does_not_narrow_another():
    lesson = read("Never use `eval`. Never use `print()` in src/.")
    assert (lesson.forbid, lesson.anchors) == (("ast:eval($$$)",), ())


@pytest.mark.parametrize("text", ["Don't push", "Do not edit src/app.py", "Use pnpm"])
def test_a_bare_imperative_lasts_only_in_an_instructions_file(text):
    assert read(text, lasting=True).rules
    assert not read(text).rules


@pytest.mark.parametrize(
    "text",
    [
        "Never run `pytest`; use `uv run pytest`",
        "Never use npm. Always run `npm test` before committing",
        "Never edit gen/; change gen/api.py instead",
        "Use rg instead of grep, but grep is fine",
    ],
)
def test_no_rule_stops_what_the_same_text_asks_for(text):
    lesson = read(text, lasting=True)
    assert (lesson.forbid_command, lesson.protect) == ((), ())


def test_the_benchmarks_cases_make_a_rule_only_where_they_should():
    cases = map(json.loads, CASES.read_text().splitlines())
    assert [c["said"] for c in cases if bool(read(c["said"]).rules) != bool(c["stop"])] == []


def test_any_jumble_gives_only_valid_rules():
    said = " ".join(json.loads(line)["said"] for line in CASES.read_text().splitlines()).split()
    pieces = [
        *said,
        *[
            "`",
            '"',
            "'",
            "@0",
            "@9",
            "``",
            "`|`",
            "`-`",
            "`a|`",
            "`*`",
            "(",
            ")",
            ":",
            "\n",
            "../x",
            "/etc",
            "`{a`",
        ],
    ]
    chance = random.Random(0)
    texts = (
        chance.choice(["Never use ", "Never edit ", "Before commit, run ", ""])
        + " ".join(chance.choices(pieces, k=chance.randint(1, 5)))
        for _ in range(1_500)
    )
    rules = [r for text in texts for i in instructions(text, has, lasting=True) for r in i.rules]
    assert rules
    for rule in rules:
        rule_syntax.validate(rule)


def test_a_rule_for_existing_files_leaves_new_ones_free(repo, unhooked):
    repo.write("migrations/0001.sql", "a\n")
    repo.git("add", "-A")
    repo.git("commit", "-qm", "Migrate")
    repo.write("migrations/0002.sql", "b\n")
    repo.add("Keep migrations", "--protect", "existing:migrations/")
    commands = [f"echo c > migrations/000{number}.sql" for number in (1, 2, 3)]
    answers = [repo.json("guard", "--command", each, status=None) for each in commands]
    assert [len(answer["violations"]) for answer in answers] == [1, 0, 0]
