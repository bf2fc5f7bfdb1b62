"""Instruction files and decision logs, read with no repository around them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reflectgit.exchange import formats


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "# Shop\n## Rules\n- Use uv, not pip.\n* Pin every\n  dependency",
            ["Use uv, not pip", "Pin every dependency"],
        ),
        (
            "## Legacy API\n- Errors come back with status 200",
            ["Legacy API: Errors come back with status 200"],
        ),
        ("## Testing\n- Tests need a running Redis", ["Testing: Tests need a running Redis"]),
        ("## Redis\n- Tests need a running Redis", ["Tests need a running Redis"]),
        (
            "## Don't\n- Commit to main directly\n- Never rebase it",
            ["Don't: Commit to main directly", "Never rebase it"],
        ),
        ("Never:\n- Mock the database in tests", ["Never: Mock the database in tests"]),
        ("## Stack\n- Django\n- **Queue**: Celery\n- `src/`: all of the code", ["Stack"]),
        ("## Releasing\n1. Bump the version\n2. Push the tag", ["Releasing"]),
        (
            "## Rules\n1. Run the linter first\n2. Keep commits small",
            ["Run the linter first", "Keep commits small"],
        ),
        (
            "- The pool is not fork-safe\n- It is opened lazily for that reason",
            ["The pool is not fork-safe"],
        ),
        (
            "Build with make:\n\n```sh\n# not a heading\n- not a rule at all\n```",
            ["Build with make"],
        ),
        ("- **Money** is in cents, e.g. `1. X`. Floats drift.", ["Money is in cents, e.g. `1. X`"]),
        ("- Lint `**/*.py` and src/**/a/**/b first", ["Lint `**/*.py` and src/**/a/**/b first"]),
        ("Billing\n-------\nRefunds take three days.", ["Billing: Refunds take three days"]),
        (
            "- 金额一律使用整数分。不要用浮点数\n- 提交之前先运行全部测试",
            ["金额一律使用整数分。不要用浮点数", "提交之前先运行全部测试"],
        ),
        ("This file provides guidance to Claude.\n\n@AGENTS.md\n\n<!-- a\n\nnote -->", []),
        ("<!-- mulch:start -->\nRun ml prime at the start.\n<!-- mulch:end -->", []),
    ],
)
def test_each_lesson_stands_alone(read, text, expected):
    assert [found.lesson.title for found in read(text)] == expected


@pytest.mark.parametrize(
    "text",
    [
        "- Keep commits small\n```\ngit add -p\n````\n- Pin every dependency\n```\nuv lock\n```",
        "• Keep commits small\n• Pin every dependency",
        "Rules:\n    - Keep commits small\n    - Pin every dependency",
        "Rules:\n2. Keep commits small\n  - Very small\n3) Pin every dependency",
        "- Keep commits small\n  ```sh\ngit add -p\n  ```\n- Pin every dependency",
    ],
)
def test_a_list_need_not_be_strict_commonmark(read, text):
    titles = [found.lesson.title for found in read(text)]
    assert titles == ["Keep commits small", "Pin every dependency"]


def test_details_stay_with_their_rule(read):
    text = (
        "## Billing\n\n- Webhooks arrive twice. Be idempotent.\n  - Key on the id\n\n1. a\n2. b\n"
    )
    lesson = read(text)[0].lesson
    assert lesson.body == "Be idempotent.\n\n- Key on the id\n\n1. a\n2. b"
    assert (lesson.tags, lesson.source) == (("billing",), "CLAUDE.md:3")


def test_plain_text_has_a_rule_on_each_line(read):
    text = "You are an expert in Node.js.\n\nKey Principles\nWrite concise code.\nAvoid enums.\n"
    found = read(text, ".cursorrules")
    assert [each.lesson.title for each in found] == ["Write concise code", "Avoid enums"]


@pytest.mark.parametrize(
    ("name", "front", "expected"),
    [
        (
            ".cursor/rules/a.mdc",
            "description:\nglobs: *.css,web/*.{ts,tsx}",
            ["*.css", "web/*.{ts,tsx}"],
        ),
        (".cursor/rules/a.mdc", 'description: "a" b: [\nglobs: ["src/**"]', ["src/**"]),
        ("web/.cursor/rules/a.mdc", "globs: *.css", ["web/**/*.css"]),
        (
            ".github/instructions/a.instructions.md",
            'applyTo: "**/*.py, docs/"',
            ["**/*.py", "docs/"],
        ),
        (".github/instructions/a.instructions.md", "applyTo: '**'", []),
        (".claude/rules/a.md", "paths:\n  - **/*.go\n  - ../../etc", ["**/*.go"]),
        ("api/AGENTS.md", "", ["api/"]),
        (".claude/CLAUDE.md", "", []),
    ],
)
def test_a_files_scope_becomes_anchors(read, name, front, expected):
    (found,) = read(f"---\n{front}\n---\nKeep functions short.\n".replace("\n\n", "\n"), name)
    assert list(map(str, found.lesson.anchors)) == expected
    assert found.lesson.text == "Keep functions short\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "# Log\nIntro.\n## DEC-7: Use Redis (2025-01-04)\nFast.\n### Context\nSlow.\n"
            "## 2025-02-01 - Drop IE\n**Status:** Rejected\n## Template\nTitle",
            [("DEC-7: Use Redis", "2025-01-04", ""), ("Drop IE", "2025-02-01", "rejected")],
        ),
        (
            "# Decisions\n## Accepted\n### Use Redis\nFast.\n## Superseded\n### Use files\nEasy.",
            [("Use Redis", "", ""), ("Use files", "", "superseded")],
        ),
        (
            "# Decisions\n## 2025-03-01\n- Use Redis\n- ~~Use files~~\n- 2025-03-02: Drop IE",
            [
                ("Use Redis", "2025-03-01", ""),
                ("~~Use files~~", "2025-03-01", "superseded"),
                ("Drop IE", "2025-03-02", ""),
            ],
        ),
        (
            "| # | Date | Decision | Why |\n|-|-|-|-|\n| 1 | 2025-03-01 | Use Redis | Fast |",
            [("Use Redis", "2025-03-01", "")],
        ),
        (
            "# Decisions\n## Use 2 queues\nA.\n## Use S3\nB.",
            [("Use 2 queues", "", ""), ("Use S3", "", "")],
        ),
    ],
)
def test_a_decision_log_in_its_usual_shapes(read, text, expected):
    found = read(text, "DECISIONS.md")
    assert [(f.lesson.title, f.lesson.created, f.withheld) for f in found] == expected
    assert {(each.lesson.type, each.lesson.entities[1:]) for each in found} == {("decision", ())}


PIECES = [
    *("\n", "\n\n", "# ", "## ", "- ", "1. ", "  ", "```", "---\n", "| ", "**", "`", ": ", "<!--"),
    *(
        "-->",
        "Status",
        "Decision",
        "never",
        "a b c d",
        "title: ",
        "[x](y.md)",
        "{a,b}",
        "2025-01-02",
    ),
    *('{"type": ', "[", "]", "}", "1", "anchors: ", "=\n", "Task Group", "\t"),
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_no_text_breaks_a_reader(read, text):
    for name in formats.READERS:
        assert all(found.lesson.title for found in read(text, "DECISIONS.md", name))


def test_a_hard_space_may_follow_a_bullet(read):
    typed = "## Payments\n\n- Never retry an order without a key\n- Ask before changing a price\n"
    clean, pasted = (read(text) for text in (typed, typed.replace("- ", "-\xa0")))
    assert len(clean) == 2
    assert [each.lesson.title for each in pasted] == [each.lesson.title for each in clean]
