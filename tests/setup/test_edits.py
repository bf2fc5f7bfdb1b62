import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflectgit.setup.edits import Layout, comments, edit_json, read_json

WORDS = st.sampled_from(["a", "b", "//", '"', ",]", "/* é"])
VALUES = st.recursive(
    st.none() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)
OBJECTS = st.dictionaries(WORDS, VALUES, max_size=3)


@given(OBJECTS, OBJECTS, st.sampled_from([None, 2, "\t"]), st.sampled_from(["", " // c", "/*,*/"]))
def test_an_edit_reads_as_wanted(old, wanted, indent, comment):
    text = json.dumps(old, indent=indent).replace("\n", f"{comment}\n")
    assert read_json(text) == old
    assert read_json(edit_json(text, wanted, Layout(9, last_comma=True))) == wanted
    grown = edit_json(text, old | {"new": wanted}, Layout())
    assert comments(grown) == comments(text)
    assert not indent or not old or edit_json(grown, old, Layout()) == text


@pytest.mark.parametrize(
    "before, width, after",
    [
        ('{\n\t"a": ["x"]\n}', 80, '{\n\t"a": ["x", "y"]\n}'),
        ('{\n\t"a": ["x"]\n}', 16, '{\n\t"a": [\n\t\t"x",\n\t\t"y"\n\t]\n}'),
        ('{\n "a": [\n  "x" // c\n ]\n}', 80, '{\n "a": [\n  "x", // c\n  "y"\n ]\n}'),
        ('{\n "a": [\n  "x", // c\n ],\n}', 80, '{\n "a": [\n  "x", // c\n  "y",\n ],\n}'),
    ],
)
def test_a_list_keeps_its_layout_while_it_fits(before, width, after):
    assert edit_json(before, {"a": ["x", "y"]}, Layout(width)) == after
    assert edit_json(after, {"a": ["x"]}, Layout(width)) == before
