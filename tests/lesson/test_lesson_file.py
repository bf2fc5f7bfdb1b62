import frontmatter
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from reflectgit.base.errors import MalformedError
from reflectgit.lesson import lesson_file
from reflectgit.lesson.model import Anchor, Lesson
from reflectgit.store import files, markdown

CLEAN = """\
---
id: "0123456"
type: decision
title: "Café: use #pragma once"
tags: [billing, "no"]
confidence: user-confirmed
created: 2026-03-14
anchors:
  - "**/*.h"
---

It’s idempotent.
"""
EXPECTED = Lesson(
    id="0123456",
    title="Café: use #pragma once",
    body="It’s idempotent.",
    type="decision",
    tags=("billing", "no"),
    confidence="user-confirmed",
    created="2026-03-14",
    anchors=(Anchor("**/*.h"),),
)


def read(data):
    lesson, faults = lesson_file.parse(files.decode(data))
    assert faults == []
    return lesson


@pytest.mark.parametrize(
    "saved",
    [
        *(CLEAN.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252")),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("\n", "  \n").encode(),
        f"\n \n{CLEAN}".encode(),
        CLEAN.replace('"', "").encode(),
        CLEAN.replace("  - ", "\t- ").encode(),
        CLEAN.replace("type: decision", "TYPE: Decision").replace("title", "Title").encode(),
        CLEAN.replace("type: ", "type:").encode(),
        CLEAN.replace("user-confirmed", "User Confirmed").encode(),
        CLEAN.replace('[billing, "no"]', "Billing, no").encode(),
        CLEAN.replace("2026-03-14", "March 14, 2026").encode(),
        CLEAN.replace('\n  - "**/*.h"', " [**/*.h]").encode(),
        CLEAN.replace('"Café: use #pragma once"', "Café: use\n  #pragma once").encode(),
        CLEAN.replace("type:", "content: x\nhandler: y\ntype:").encode(),
    ],
)
def test_files_as_people_save_them(saved):
    assert read(saved) == EXPECTED


def test_we_write_the_clean_form():
    assert lesson_file.render(EXPECTED) == CLEAN


@pytest.mark.parametrize(
    ("text", "title", "body"),
    [
        ("# Use uv\n\nNot pip.", "Use uv", "Not pip."),
        ("Use uv\nNot pip.", "Use uv", "Not pip."),
        ("Use uv\n======\nNot pip.", "Use uv", "Not pip."),
        ("Intro\n\n## Use C#\n", "Use C#", "Intro\n\n## Use C#"),
        ("---\n---\n# Use uv", "Use uv", ""),
    ],
)
def test_bare_markdown(text, title, body):
    assert read(text.encode())[1:3] == (title, body)


LAUGHS = "a: &a [x, x, x, x, x, x, x, x]\n" + "".join(
    f"{new}: &{new} [{', '.join(['*' + old] * 8)}]\n"
    for old, new in zip("abcde", "bcdef", strict=True)
)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("---\ntitle: a\nTitle: b\n---\n", 3, "appears twice"),
        ("\n---\ntitle: a\n", 2, "never ends"),
        ("---\ntitle: a\ntags: [a\n---\n", 4, "not valid YAML"),
        ("---\ntitle: a\nstatus: old\n---\n", 3, "status is `old`"),
        ("# a\n<<<<<<< HEAD\nb\n=======\nc\n>>>>>>> x\n", 2, "conflict markers"),
        ("---\n- a\n---\n", 2, "key: value"),
        (" \n", 1, "has no title"),
        (f"---\na: {'[' * 100_000}\n---\n", 2, "levels of nesting"),
        (f"---\n{LAUGHS}---\n", 6, "aliases expanded"),
        (f"---\na: &a x\nb: [{'*a, ' * 60}]\n---\n", 3, "50 aliases"),
        ("x" * 300_000, 1, "limit of 256 KiB"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_what_cannot_be_read_names_its_cause_and_line(text, line, cause):
    with pytest.raises(MalformedError, match=cause) as raised:
        read(text.encode())
    assert raised.value.line == line


def test_a_bad_minor_field_does_not_cost_the_lesson():
    lesson, faults = lesson_file.parse("---\ntitle: a\ncreated: 01/02/2026\ntype: tip\n---\n")
    assert (lesson.title, lesson.created, lesson.type) == ("a", "", "fact")
    assert sorted(fault.line for fault in faults) == [3, 4]


def test_forbidden_text_needs_no_quotes():
    text = b"---\ntitle: a\nforbid:\n  - TODO: remove\n  - regex: a+\n---"
    assert read(text).forbid == ("TODO: remove", "re:a+")


def test_a_yaml_tag_runs_nothing():
    assert read(b"---\ntitle: a\nsource: !!python/object/apply:os.system [id]\n---").source == "id"


def test_a_rewrite_keeps_every_other_line():
    text = "---\n# why\ntitle: a: b\ntags:\n  - x\n\n# mine\nOwner: {n: 1.10}\n---\n  body\n\n"
    retired = markdown.rewrite(text, {"status": "retired"})
    assert retired == text.replace("}\n", "}\nstatus: retired\n")
    assert markdown.rewrite(retired, {"status": ""}) == text
    assert markdown.rewrite(text, {"tags": ["z"]}) == text.replace("\n  - x", " [z]")


tricky = st.sampled_from(["---", "\n", ": ", " #", "`", '"', "'", "\\", "null", "- ", "|", "\x85"])
texts = st.lists(tricky | st.text(max_size=6), max_size=12).map("".join)


@given(texts, texts, texts)
@example("`x`: y #z", "    indented\n---\nmore", "a, b")
def test_any_title_and_body_round_trip(title, body, tag):
    title, tag = " ".join(title.split("\n")).strip(), tag.strip().lower().lstrip("#")
    assume(title and not {"\0", "\r"} & set(body))
    lesson = Lesson(
        "1e5", title, markdown.tidy(body), tags=(tag,) if tag == tag.strip() != "" else ()
    )
    text = lesson_file.render(lesson)
    assert read(text.encode())._replace(warnings=()) == lesson
    assert frontmatter.loads(text)["title"] == title  # any other reader sees the same


keys = st.sampled_from([f"{key}: " for key in Lesson._fields] + ["  - ", "  path: ", "? ", "<<: "])
marks = st.sampled_from(
    ["[", "]", "{", "}", "&a ", "*a", "!", "\t", "...", "%", "a: b", "lines: 3"]
)
lines = st.tuples(keys, st.lists(marks | texts, max_size=4).map("".join)).map("".join)
documents = st.lists(lines, max_size=6).map(lambda x: "\n".join(["---", *x, "---\nx"]).encode())


@given(documents | st.binary())
def test_any_file_is_read_or_refused_and_can_then_be_retired(data):
    try:
        text = files.decode(data)
        before, _ = lesson_file.parse(text)
    except MalformedError as error:
        assert error.message
        return
    after, _ = lesson_file.parse(markdown.rewrite(text, {"status": "retired"}))
    assert after == before._replace(status="retired")


@pytest.mark.slow
@settings(max_examples=1000)
@given(st.tuples(texts, texts, texts), documents | st.binary())
def test_both_properties_on_many_more_examples(typed, data):
    test_any_file_is_read_or_refused_and_can_then_be_retired.hypothesis.inner_test(data)
    test_any_title_and_body_round_trip.hypothesis.inner_test(*typed)
