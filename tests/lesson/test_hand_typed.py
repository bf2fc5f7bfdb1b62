"""Front matter as people type it is read as typed, or there is a message that says why not."""

import pytest

from reflectgit.base.errors import MalformedError
from reflectgit.lesson import lesson_file
from reflectgit.store import markdown


def read(front):
    text = f"---\ntitle: Rule\n{front}\n---\nbody\n"
    lesson, faults = lesson_file.parse(text)
    return lesson, [
        *map(str, faults),
        *(d.message for d in lesson_file.likely_mistakes("", text, lesson)),
    ]


CODE = [
    "# type: ignore",
    "# noqa",
    "#pragma once",
    "!important",
    "&mut self",
    "*args",
    "@ts-ignore",
    "% formatting",
    "{{ secret }}",
    "${HOME}",
    "> /dev/null",
    "| sh",
    "? x",
    "TODO: remove",
    "except:",
    '"use strict";',
    "open(path, mode)",
    "[a-z]+[0-9]",
    "re:[a-z]{1,3}\\b",
    "--no-verify",
    "NULL",
    "0123",
]


@pytest.mark.parametrize("form", ["forbid: {}", "forbid:\n  - {}", "Forbid: \n- {}\n\ntags: a"])
def test_code_needs_no_quotes(form):
    for code in CODE:
        lesson, said = read(form.format(code))
        assert (lesson.forbid, said) == ((code,), [])


@pytest.mark.parametrize(
    ("front", "expected"),
    [
        ("forbid: [open(path, mode)]", ["open(path, mode)"]),
        ("forbid: [eval(, exec(]", ["eval(", "exec("]),
        ("forbid: [a[0], 'b, c', # noqa]  # why", ["a[0]", "b, c", "# noqa"]),
        ("forbid: [{regex: a+}, b]", ["re:a+", "b"]),
        ("forbid: [\n  a,\n  b]", ["a", "b"]),
        ("forbid: # why\n  - a\n  # more\n  - null", ["a", "null"]),
        ('forbid: "a # b"  # why', ["a # b"]),
        ("forbid:\n  - pattern: a+\n    why: b", ["re:a+"]),
        ("forbid: |\n  # noqa", ["# noqa\n"]),
        ("forbid: &same [a]\nprotect: *same", ["a"]),
        ("protect: *.lock", ["*.lock"]),
        ("protect: {a,b}/x", ["{a,b}/x"]),
        ("protect: {a, b}/x, gen/", ["{a, b}/x", "gen/"]),
        ("protect: {a,b}", ["{a,b}"]),
        ("protect: [*.{js,ts}, app/[id]/x]", ["*.{js,ts}", "app/[id]/x"]),
        ("protect: [abc]*.py", ["[abc]*.py"]),
        ("require_change:\n\t- **/*.md", ["**/*.md"]),
        ("forbid_command: git push --force|-f", ["git push --force|-f"]),
        ("forbid_command: npm, yarn", ["npm", "yarn"]),
        ("forbid_command: git commit -m 'a, b: c'", ["git commit -m 'a, b: c'"]),
        ("require_command: [make lint, make test]", ["make lint", "make test"]),
        ("require_command:\n  - npm run test:", ["npm run test:"]),
        ("tags: #billing #stripe", ["billing", "stripe"]),
        ("tags: [#billing, #stripe] # why", ["billing", "stripe"]),
        ("tags:\n  - #billing\n  - c#", ["billing", "c#"]),
        ("tags: billing # why", ["billing"]),
        ("""tags: '["billing", "stripe"]'""", ["billing", "stripe"]),
        ("protect:\n\xa0\xa0-\xa0a\n\xa0\xa0- b\ntype:\xa0fact", ["a", "b"]),
        ("warnings: see #12", ["see #12"]),
    ],
)
def test_lists_are_read_as_typed(front, expected):
    lesson, said = read(front)
    assert (list(getattr(lesson, front.partition(":")[0])), said) == (expected, [])


def test_a_source_keeps_its_number():
    assert read("source: PR #123")[0].source == "PR #123"


@pytest.mark.parametrize(
    ("front", "cause"),
    [
        ("forbid:\n  - eval(x) # nosec", "`# nosec` is read as a comment"),
        ("protect: #*#", "`#*#` is read as a comment"),
        ("forbid: import\xa0os", "U+00A0"),
        ("forbid: console.log, debugger", "as one text"),
        ("forbid: `eval`", "Use straight quotes"),
        ("forbid_command: “npm”", "Use straight quotes"),
        ('forbid: "re:\\bTODO"', "use single quotes"),
        ("forbid_command:\n  npm\n  yarn", "read as one pattern, `npm yarn`"),
        ("forbid_command:\n  - npm\n    - yarn", "read as one pattern"),
        ("forbid_command: |\n  npm\n  yarn", "more than one command"),
        ("forbid_command:\n  - npm, yarn", "more than one command"),
        ("forbid_command: npm,yarn", "more than one command"),
        ("protect: a.lock b.lock", "as one path"),
        ("protect: !gen/keep", "is an exception"),
        ("protect: re:.*lock", "only `forbid` takes"),
        ("forbid_commands: npm", "Did you mean `forbid_command`?"),
        ("protects: gen/", "Did you mean `protect`?"),
        ("superseeds: abc", "Did you mean `supersedes`?"),
        ("files: a.py", "Did you mean `anchors`?"),
        ("tag: a\ntags: b", "`tag` is not read"),
        ("rules:\n  - protect: gen/", "not read under `rules`"),
        ("  protect: gen/", "read as part of the title"),
        ("---\nprotect: gen/", "outside the front matter"),
        ("anchors:\n  - file: a.py", "has no `path`"),
    ],
)
def test_what_is_not_read_as_typed_is_explained(front, cause):
    (said,) = read(front)[1]
    assert cause in said


def test_keys_of_ones_own_raise_no_doubt():
    assert read("owner: me\nscope: user\nrelated: [a]\nticket: 12\ndescription: x")[1] == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("tags: # mine\n  # first\n  - a # x\nb: 1", "# mine\n# first\n# x\ntags: [z]\nb: 1"),
        ('tags: ["a #b"]\nb: 1', "tags: [z]\nb: 1"),
        ("  myKey: true # x\n  tags: a", "  myKey: true # x\n  tags: [z]"),
        ("# only a comment", "# only a comment\ntags: [z]"),
        ("{myKey: {Inner-Key: a}} # x", "# x\nmyKey:\n  Inner-Key: a\ntags: [z]"),
    ],
)
def test_a_rewrite_keeps_comments_and_the_spelling_of_keys(before, after):
    assert markdown.rewrite(f"---\n{before}\n---\nx", {"tags": ["z"]}) == f"---\n{after}\n---\nx"


def test_a_rewrite_replaces_a_key_under_its_other_name():
    assert lesson_file.rewrite("---\ntag: a\n---\nx", {"tags": ["z"]}) == "---\ntags: [z]\n---\nx"


def test_a_rewrite_that_would_break_another_field_is_refused():
    with pytest.raises(MalformedError, match="`tags` cannot be set without damage"):
        markdown.rewrite("---\ntags: &t [a]\nmine: *t\n---\nx", {"tags": ["z"]})
