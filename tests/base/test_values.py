import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflectgit.base import dates
from reflectgit.base.errors import MalformedError
from reflectgit.lesson.lesson_file import parse_anchor, tree_path
from reflectgit.lesson.model import Anchor
from reflectgit.records.self_report import read_report, read_trailers


@pytest.mark.parametrize("typed", [0.7, "0.7", "70%", " 70 % ", "0,7", ".7", "7/10"])
def test_confidence_spellings(typed):
    assert read_report({"Confidence": typed}).confidence == 0.7


@pytest.mark.parametrize("typed", [7, 70, -0.1, "high", True, float("nan"), "inf", [0.7], "1/0"])
def test_an_unclear_confidence_is_refused(typed):
    with pytest.raises(MalformedError, match="confidence is"):
        read_report({"confidence": typed})


def test_report_shapes():
    report = read_report({"mostLikelyWrong": "Auth: expiry", "Not-In-Diff": ["a", "b"]})
    assert report[:4] == (None, "expiry", "auth", "a; b")
    assert read_report({"confidence": 0}).confidence == 0


@pytest.mark.parametrize(
    "typed",
    [
        *("2026-03-14", "2026/3/14", "20260314", "14.03.2026", "14/03/2026", "03/14/2026"),
        *("14 March 2026", "Mar 14th, 2026", "2026-03-14T10:15:00Z", "14-Mar-2026"),
        "Sat, 14 Mar 2026 10:15:00 +0100",
    ],
)
def test_date_spellings(typed):
    assert dates.read_date("created", typed) == "2026-03-14"


@pytest.mark.parametrize(
    ("typed", "cause"), [("01/02/2026", "day first or month first"), ("2026-02-30", "not a date")]
)
def test_unclear_dates(typed, cause):
    with pytest.raises(MalformedError, match=cause):
        dates.read_date("created", typed)


def test_ages():
    now = dates.seconds_of("2026-03-31T12:00:00Z")
    days = ("2026-03-31", "2026-03-30", "2026-03-10", "2025-12-01", "2023-01-01", "")
    assert [dates.age(day, now) for day in days] == [
        *("from today", "1 day old", "3 weeks old", "4 months old", "3 years old", "undated")
    ]


def test_anchor_forms():
    assert parse_anchor("a.py:10-24") == Anchor("a.py", lines=(10, 24))
    assert parse_anchor("a.py#L7") == Anchor("a.py", lines=(7, 7))
    assert parse_anchor("a.rs::Repo::open") == Anchor("a.rs", symbol="Repo::open")
    assert tree_path(".\\src\\billing\\") == "src/billing/"
    for outside in ("../x", "/etc/passwd", "a/../../x"):
        with pytest.raises(MalformedError, match="not a path inside"):
            tree_path(outside)


def test_trailers_that_git_would_miss():
    found = read_trailers(
        "Lesson: in the subject\n\nProse about a Lesson: no.\n\nlesson: it wraps\nwithout indent\n"
        "Confidence: 60% (untested)\nMost-Likely-Wrong: the retry\nSigned-off-by: Tester\n\n"
        "Co-Authored-By: Tester"
    )
    assert found.lessons == ("in the subject", "it wraps without indent")
    assert found.report == {"confidence": "60%", "most-likely-wrong": "the retry"}


@given(st.text() | st.text("0123456789-/.,:% LlMarch#"))
def test_any_text_is_read_or_refused_in_so_many_words(text):
    readers = (
        parse_anchor,
        tree_path,
        read_trailers,
        lambda text: dates.read_date("created", text),
        lambda text: read_report({"confidence": text, "most_likely_wrong": text}),
    )
    for reader in readers:
        try:
            assert reader(text)
        except MalformedError as error:
            assert error.message
