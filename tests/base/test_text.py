import pytest

from reflectgit.base.text import split_sentences, without_fences


@pytest.mark.parametrize(
    "sentences",
    [
        ["Use pnpm.", "It is faster!", "Why not?", "`npm` is slow."],
        ["Pick one, e.g. Redis vs. Kafka.", "**Never both.**", "Ask first"],
        ['Run `cd .. && Make` and print "Done. Bye" last.', "Then stop."],
        ["A stray ` ends nothing.", "See v1.2. then go on."],
        [""],
    ],
)
def test_sentences(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


def test_in_a_chat_a_sentence_may_start_in_lower_case():
    assert split_sentences("no. use git add . first", any_case=True) == [
        "no.",
        "use git add . first",
    ]


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("a\n```sh\nb\n```\nc", "a\n\n\n\nc"),
        ("~~~\n```\n~~~\nc", "\n\n\nc"),
        ("````\n```\nb\n````\nc", "\n\n\n\nc"),
        ("a\n  ```\nb", "a\n\n"),
        ("```b``` and ``` are spans\nc", "```b``` and ``` are spans\nc"),
    ],
)
def test_fenced_code_is_blanked(text, left):
    assert without_fences(text) == left


def test_in_a_chat_a_fence_may_open_mid_line():
    assert without_fences("I got ```a\nb``` so stop", mid_line=True) == "I got \n so stop"
