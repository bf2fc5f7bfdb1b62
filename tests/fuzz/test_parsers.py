"""Any input is read, or refused with a `MalformedError`."""

from contextlib import suppress

from hypothesis import example, given
from hypothesis import strategies as st

from reflectgit.base import dates, encoding, globs, values
from reflectgit.base.errors import MalformedError
from reflectgit.lesson import command_pattern, lesson_file, rule_syntax, text_pattern
from reflectgit.lesson.model import RULE_KINDS, Lesson, Rule
from reflectgit.rules.shell import matching, script
from reflectgit.store import files, markdown
from tests.fuzz.inputs import SHELL, examples, made_of

YAML = made_of(*"[]{}(),#&*!|>?%@`~-:", ": ", " #", "- ", "&a ", "*a", "a", "...", "null", most=6)
KEYS = [
    f"{key}:{gap}" for key in (*Lesson._fields, *RULE_KINDS * 3, "x") for gap in (" ", "\n  - ")
]
STARTS = st.sampled_from([*KEYS, *["  - ", "- ", "  ", "  path: ", "", "? ", "# "] * 4])
FRONT = st.lists(st.tuples(STARTS, YAML).map("".join), max_size=4).map("\n".join)
GLOB = made_of(*"*?[]{},/!^-.a", "**", "[z-a]", "..", "{a,b}")
PATTERN = made_of(*"()[]{}|*+?^$./:a", "\\b", "\\p", "(?i)", "(?P<", "{9999}", "$$$", "$A", "f(")


@examples(60)
@given(FRONT)
def test_front_matter(front):
    try:
        text = files.decode(f"---\n{front}\n---\nbody".encode())
        before, _ = lesson_file.parse(text)
    except MalformedError as error:
        assert error.message
        return
    assert all(doubt.line > 0 for doubt in lesson_file.likely_mistakes("", text, before))
    with suppress(MalformedError):
        text = markdown.rewrite(text, {"tags": ["z"]})
    after, _ = lesson_file.parse(text)
    assert after._replace(tags=(), warnings=()) == before._replace(tags=(), warnings=())


@examples(25)
@given(st.sampled_from(RULE_KINDS), YAML | GLOB | PATTERN)
def test_a_rule_that_we_write_is_read_back(kind, pattern):
    pattern = pattern.replace("\\", "").strip().removeprefix("./")
    lesson = Lesson("a", "T").with_rules([Rule(kind, pattern)] if pattern else [])
    assert lesson_file.parse(lesson_file.render(lesson))[0].rules == lesson.rules


@examples(25)
@given(st.lists(st.binary(max_size=2) | st.text(max_size=2).map(str.encode)).map(b"".join))
def test_bytes_are_written_back_or_refused(data):
    data = b"ab" + data.replace(b"\r", b"")
    with suppress(MalformedError):
        assert encoding.saved_like(data, encoding.decoded(data).text) == data


@examples(25)
@given(made_of(*":#L-,/.a10", "::", "..", "C:", "9" * 5000))
def test_anchors(text):
    with suppress(MalformedError):
        anchor = lesson_file.parse_anchor(text)
        path = lesson_file.tree_path(anchor.path)
        assert not path.startswith("/")
        assert ".." not in path.split("/")
        assert not anchor.lines or 0 < anchor.lines[0] <= anchor.lines[1]


@examples(25)
@given(GLOB, made_of("a", "b", "/", ".", "[", most=5))
def test_globs(pattern, path):
    path = "/".join(filter(None, f"a{path}".split("/")))
    is_matched = globs.matches(pattern, path)
    assert (globs.PathSet([path]).first(pattern) == path) == is_matched
    assert globs.matches_anywhere(pattern, path) in (True, False)


@examples(25)
@given(st.sampled_from(["", "re:", "re:", "word:", "ast:", "/"]), PATTERN, PATTERN)
def test_text_patterns(prefix, pattern, line):
    try:
        rule_syntax.validate(Rule("forbid", valid := prefix + pattern))
    except MalformedError:
        return
    clues = text_pattern.clues(valid)
    if text_pattern.parse(valid).form != "ast" and text_pattern.line_test(valid)(line):
        assert any(clue in line.lower() for clue in clues)


@examples(40)
@given(SHELL, SHELL, st.booleans())
@example("cat ~a\0b", "cat", False)
def test_shell_lines_and_command_patterns(line, pattern, powershell):
    read = script.Script(line, "/nowhere/a", "/nowhere", powershell=powershell)
    assert read.proven < 1 << len(read.runs)
    with suppress(MalformedError):
        command_pattern.parse(pattern)
        for run in read.runs:
            judges = (matching.breaks, matching.meets, matching.excuses)
            assert not sum(judge(pattern, run) for judge in judges) or run.program


def test_a_wide_character_after_a_brace():
    words = ("{\U000e0041", "{1..\U0010ffff}", "{中}")
    (run,) = script.Script(f"echo {' '.join(words)}", "/nowhere", "/nowhere").runs
    assert run.arguments == words


@examples(25)
@given(made_of(*"0123-/.,%e_[]", "2026", "may", "nan", "9" * 5000))
def test_dates_and_numbers(text):
    with suppress(MalformedError):
        assert len(dates.read_date("a", text)) == len("2026-01-01")
    with suppress(MalformedError):
        assert 0 <= values.share("a", text) <= 1
    with suppress(MalformedError):
        assert values.count("a", text) > 0
    assert all(isinstance(item, str) for item in values.quoted_list(f'["{text}"]') or ())
