"""No typed character is lost: on the page, in a review's comment, in a terminal or in an export."""

import html
import re

import pytest
from markdown_it import MarkdownIt

from reflectgit.base.text import code_span, markdown_text, one_line
from reflectgit.reports.markdown_tree import tree
from tests.learning.past import plant_lesson
from tests.reports.stores import browsed, commit_all
from tests.reports.texts import KNOWN, is_whole, random_texts

PATTERNS = ["`", "a`b", "`date`", "x `` y", " both ", "two  spaces", "*_\\<b>@a", "long" * 60]


def shown(node):
    if isinstance(node, str):
        return node
    inside = "\n" if node[0] == "br" else "".join(map(shown, node[2:]))
    return inside + node[1].get("href", "")


def text_of(text, **options):
    return "".join(map(shown, tree(text, **options)))


def rendered(markdown):
    page = MarkdownIt().enable(["table", "strikethrough"]).render(markdown)
    return html.unescape(re.sub(r"<[^>]*>", "", page)).replace("\u2060", "")


@pytest.mark.parametrize("text", KNOWN)
def test_a_line_of_plain_text_is_shown_as_typed(text):
    text_of_link = re.search(r"https://[^>]*|$", text)[0]
    for typed in (text, f"So {text}", f"See:\n{text}"):
        for plain in (False, True):
            got = text_of(typed, plain=plain).replace(text_of_link * 2, text_of_link)
            assert got.replace("\n", "") == typed.replace("\n", "")


@pytest.mark.parametrize("plain", [False, True])
def test_any_text_keeps_its_characters_in_order(plain):
    for text in random_texts(2_000):
        assert is_whole(text, text_of(text, plain=plain)), text


def test_any_line_is_whole_in_a_comment_and_any_pattern_in_its_code_span():
    for text in (*KNOWN, *PATTERNS, *random_texts(1_000, most_lines=1)):
        if text.strip() and "\n" not in text:
            assert rendered(f"- {markdown_text(text)}") == f"\n{text.strip()}\n\n"
            assert rendered(f"so {code_span(text)}") == f"so {text}\n"


def test_a_pipe_in_code_ends_no_cell_and_a_row_that_is_too_long_is_shown_as_typed():
    head = "| Run | Why |\n|---|---|\n"
    ((tag, _, _, body),) = tree(f"{head}| `ps | grep 'a\\|b'` | last |")
    assert (tag, list(map(shown, body[2][2:]))) == ("table", ["ps | grep 'a\\|b'", "last"])
    assert tree(long := f"{head}| a | b | c |") == [["pre", {}, ["code", {}, long]]]


def test_markdown_keeps_its_structure_and_its_marks():
    link = ["a", {"href": "https://example.com/a"}, "https://example.com/a"]
    three, nine = (["span", {"class": "mark bullet"}, f"{number}. "] for number in (3, 9))
    assert tree("3. See https://example.com/a.\n9. <b>`x`") == [
        ["ol", {}, ["li", {}, three, "See ", link, "."], ["li", {}, nine, "<b>", ["code", {}, "x"]]]
    ]
    badge = ["a", {"href": "c.md"}, "Image: CI"]
    assert tree("[![CI](https://example.com/b.svg)](c.md)")[0][0] == "pre"
    assert tree("![CI](c.md)") == [["p", {}, badge]]
    mark = ["span", {"class": "mark"}, "**"]
    assert tree("**Why:** so") == [["p", {}, mark, ["strong", {}, "Why:"], mark, " so"]]
    deep = "".join(f"{'  ' * depth}- at {depth}\n" for depth in range(60))
    assert one_line(text_of(deep)) == one_line(deep)


def test_only_wrapped_prose_runs_on():
    prose = "This line of prose is so long that an editor would wrap it at this"
    assert text_of(f"{prose}\npoint.\nmake a\nmake b") == f"{prose} point.\nmake a\nmake b"


def test_a_commit_message_keeps_the_marks_that_start_its_lines(fresh):
    body = "See:\n# comment\n- old\n+ new\n> out\n---"
    plant_lesson(fresh, "fix", "Fix", front="source: commit 0123abc", body=body)
    (lesson,) = browsed(fresh)["lessons"]
    assert list(map(shown, lesson["body"])) == [body]


def test_patterns_and_text_are_whole_wherever_they_are_shown(fresh):
    fresh.sh("save a.txt; git switch -qc topic")
    flags = [f"--forbid={pattern}" for pattern in PATTERNS]
    title, body = "Keep a < b, * and _x_ `", KNOWN[0]
    ids = [
        fresh.add(f"{title} {part}", "-m", body, "--type=workflow", *flags[part::2])
        for part in (0, 1)
    ]
    commit_all(fresh, 0, "Add rules")
    fresh.reflect("export", "--format", "skill")
    skills = "\n".join(file.read_text() for file in fresh.root.glob(".agents/skills/*/SKILL.md"))
    block = fresh.reflect("export", "-").stdout
    whole = "".join(fresh.reflect("show", id_).stdout for id_ in ids)
    comment = rendered(fresh.reflect("review", "main..topic", "--format=markdown").stdout)
    for text in (fresh.reflect("guard").stdout, whole, comment, block, skills):
        assert [pattern for pattern in PATTERNS if code_span(pattern) not in text] == []
        assert title.rstrip("`") in text
    assert all(pattern in rendered(block) for pattern in PATTERNS)
    assert all(body in text for text in (whole, block, skills))
    assert "description: Keep a \uff1c b" in skills.replace("'", "").replace('"', "")
