import random
import re
from pathlib import Path

import pytest

from reflectgit.base.globs import PathSet
from reflectgit.lesson import rule_syntax
from reflectgit.lesson.model import Anchor, Lesson
from reflectgit.rules.stated import orders, with_stated_rules

FILES = PathSet(["src/app.py", "gen/api.py", "migrations/0001_init.sql", "uv.lock"])
SRC = (Anchor("src/"),)
MANUAL = {
    "No, use pnpm, not npm": {"forbid_command": ("npm",)},
    "We use pnpm here": {"forbid_command": ("npm", "yarn", "bun install")},
    "Never force push": {"forbid_command": ("git push --force|-f",)},
    "Never push directly to main": {"forbid_command": ("git push",), "branch": ("main",)},
    "Never run `git push` without asking me": {"forbid_command": ("git push",), "enforce": "warn"},
    "gen/ is generated, don't edit it": {"protect": ("gen/",)},
    "Never edit existing migrations": {"protect": ("existing:migrations/",)},
    "Always run `make test` before pushing": {
        "require_command": ("make test",),
        "before": ("push",),
    },
    "Whenever you change src/, update CHANGELOG.md": {
        "require_change": ("CHANGELOG.md",),
        "anchors": SRC,
    },
    "Never use print() in src/": {"forbid": ("ast:print($$$)",), "anchors": SRC},
    "Can you add to CLAUDE.md that sudo is banned?": {"forbid_command": ("sudo",)},
}
OTHERS = {
    "use uv instead of pip in this repo": {"forbid_command": ("pip|pip3",)},
    "Use `pnpm`, not npm or yarn.": {"forbid_command": ("npm", "yarn")},
    "Don\u2019t ever run `git reset --hard`, I lost work": {
        "forbid_command": ("git reset --hard",)
    },
    "No. Never run `deploy prod`\n\nERR! but only when": {"forbid_command": ("deploy prod",)},
    "Never edit migrations/. Add a new one.": {"protect": ("existing:migrations/",)},
    "Never use `@ts-ignore`.": {"forbid": ("word:@ts-ignore",)},
}


def exists(pattern):
    return bool(FILES.first(pattern))


@pytest.mark.parametrize(("text", "keys"), (MANUAL | OTHERS).items())
def test_a_plain_order_gives_its_rule(text, keys):
    for lasting in (False, "ERR!" not in text):
        (lesson,) = orders(text, exists, lasting=lasting)
        assert lesson == Lesson("", lesson.title, lesson.body, **keys)


def test_those_are_the_rows_of_the_manual():
    manual = (Path(__file__).parents[2] / "docs/rules.md").read_text()
    table = manual.partition("| You say |")[2].partition("\n\n")[0]
    assert re.findall(r'(?m)^\| "(.*)" \|', table) == list(MANUAL)


@pytest.mark.parametrize(
    "text",
    [
        "Never run `pytest`; use `uv run pytest`",
        "Use `uv run pytest`, not `pytest`",
        "Use uv instead of pytest",
        "Never edit gen/; change gen/api.py instead",
        "Use rg instead of grep, but grep is fine",
        "Never run `make seed` on production",
        "Never run `make seed`. Unless I ask.",
        "Never run `make seed`. Just for today.",
        "Never run `deploy <env>`",
        "Never use `console.*`",
        "Never use `#[allow(clippy::...)]`",
        "Never use `any`",
        "Never use print() in tests",
        "Never edit anything",
        "Always run `pnpm` before committing",
        "Should we use uv instead of pip?",
        "Use a dict instead of a list",
        "The old guide said: never run `make seed`",
        "Don't edit src/, someone else is working on it",
    ],
)
def test_where_the_whole_meaning_is_unsure_there_is_no_rule(text):
    assert orders(text, exists) == orders(text, exists, lasting=True) == []


@pytest.mark.parametrize("text", ["Do not run `make`", "Do not edit src/app.py"])
def test_a_bare_imperative_lasts_only_in_an_instructions_file(text):
    assert [len(orders(text, exists, lasting=each)) for each in (True, False)] == [1, 0]


def test_one_rules_place_does_not_narrow_another():
    text = "Never use `eval`. Never use `print()` in src/."
    lesson = with_stated_rules(Lesson("", "Title"), text, exists)
    assert (lesson.forbid, lesson.anchors) == (("ast:eval($$$)",), ())


def test_any_jumble_gives_only_valid_rules():
    pieces = "` `` `|` `-` `a|` `*` `a=b` ( ) : ../x /etc `{a` npm or , `x()` src/ * in -f".split()  # noqa: SIM905
    chance = random.Random(0)
    texts = (
        chance.choice(["Never use ", "Never edit ", "Never run ", "Use uv, not "])
        + " ".join(chance.choices(pieces, k=chance.randint(1, 3)))
        for _ in range(500)
    )
    lessons = [lesson for text in texts for lesson in orders(text, exists)]
    assert lessons
    assert [fault for lesson in lessons for fault in rule_syntax.faults(lesson)] == []


def test_a_rule_for_existing_files_leaves_new_ones_free(repo, unhooked):
    repo.write("migrations/0001.sql", "a\n")
    repo.git("add", "-A")
    repo.git("commit", "-qm", "Migrate")
    repo.write("migrations/0002.sql", "b\n")
    repo.add("Keep migrations", "--protect", "existing:migrations/")
    commands = [f"echo c > migrations/000{number}.sql" for number in (1, 2, 3)]
    answers = [repo.json("guard", "--command", each, status=None) for each in commands]
    assert [len(answer["violations"]) for answer in answers] == [1, 0, 0]
