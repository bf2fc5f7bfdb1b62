import pytest

from reflectgit.exchange.review_lessons import Names, Topics, advice_in, blocks_of, stated_in


def explained(body):
    advice = advice_in(blocks_of(body))
    return advice.title if advice and advice.has_reason else None


@pytest.mark.parametrize(
    ("body", "title"),
    [
        ("Please don't use `eval` here, since it runs user input.", "Don't use `eval` here, since"),
        ("Thanks! Avoid floats for money. They lose cents.", "Avoid floats for money"),
        ("@ada we never log tokens: the logs go to a vendor", "We never log tokens"),
        ("Migrations must be reversible so that a deploy can be rolled back.", "Migrations must"),
        ("hint: `List[T]` has been deprecated since Python 3.9", "`List[T]` has been deprecated"),
        ("We usually put the context first.", "We usually put the context first"),
        ("In this repo we use pnpm, not npm, because of the lockfile.", "We use pnpm"),
        ("Do not mutate props, as React compares references.", "Do not mutate props"),
        ("Don\u2019t catch `Exception` because it hides bugs", "Don't catch `Exception` because"),
    ],
)
def test_advice_that_stands_alone_and_says_why(body, title):
    assert explained(body).startswith(title)


@pytest.mark.parametrize(
    "body",
    [
        "> Never use floats, because they lose cents.\n\nWhy?",
        "> Quoting you:\nnever use floats, because they lose cents.",
        ">>>\nNever use floats, because they lose cents.\n>>>\nHm.",
        "```\nNever use floats, because they lose cents.\n```",
        "<!-- Never use floats, because they lose cents. -->",
        "Thanks, good catch! I will fix it because it matters.",
        "Don't do this, because it breaks.",
        "Should we never use floats, because they lose cents?",
        "Never mind, because the code is replaced later.",
        "`foo` should be removed because nothing calls it.",
        "Always use `Decimal`.",
    ],
)
def test_what_teaches_nothing(body):
    assert explained(body) is None


def test_lesson_lines():
    body = (
        "nit: see below\n**Lesson:** Claim the event id\nbefore any work.\nlesson: Retries are free"
        "\n\n> Lesson: quoted\n\n```\nLesson: code\n```"
    )
    titles = [advice.title for advice in stated_in(blocks_of(body))]
    assert titles == ["Claim the event id before any work", "Retries are free"]


def test_names_go_and_code_stays():
    text = (
        "Ask @lin or @org/team, as Ken said. Grace Hopper and gh0pper test it: "
        "https://github.com/gh0pper/fork. Keep @Override, `@cache` and `TODO(gh0pper)`."
    )
    assert Names(["gh0pper", "Grace Hopper", "test"], [text]).removed_from(text) == (
        "Ask someone or someone, as someone said. someone and someone test it: "
        "(link). Keep @Override, `@cache` and `TODO(someone)`."
    )


def test_opposite_advice_is_another_topic():
    topics = Topics()
    gists = (
        "Use `logger` instead of `print`",
        "Prefer the logger over print",
        "Don't use `print`",
        "Use `print` instead of `logger`",
        "Use `rich` instead of `print`",
    )
    assert [topics.note(gist, str(n), str(n)).id for n, gist in enumerate(gists)] == list("00034")
