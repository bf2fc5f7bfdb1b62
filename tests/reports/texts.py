"""Texts full of marks, and the test of whether all that was typed is shown."""

import random
import re

KNOWN = [
    'Set CORS to "*" in dev and never "*" in prod.',
    "Env vars *_TOKEN and AWS_* are secrets.",
    "Use _id and type_ as the column names.",
    "* * * * * /usr/bin/job",
    "* 5 * * * job",
    "Delete __snapshots__, _private_ and __init__ or __new__",
    r"Mount \\server\share, C:\_x\*.txt and dir\ too",
    r"Match ^\[\d+\]\.\*$ or [a-z](foo|bar) or a*b*c",
    "Glob src/**/*.ts, **/*.js and */x/* or *test*, with *args and **kwargs",
    "Call handlers[name](req.body) for &amp; and &#60; in ~~/a~~b",
    "[key]: value",
    "10) 2**8 and 3**2",
    "404. That is an error",
    ">= 3.11, and > /dev/null",
    "# not a heading #",
    "+ added",
    "***",
    "<https://example.com/a>",
]
_MARKS = (
    r"""* ** *** _ __ ~ ~~ ~~~ ` `` ``` # ## > - + --- === | \ \| [ ] ( ) ! < & " ' 1. 7) :-: /"""
)
_WORDS = (
    "id",
    "two words",
    "é",
    "&lt;",
    "a.md",
    "[a](b.md)",
    '[a](b.md "t")',
    "https://x.invalid/",
)
_OPENINGS = ("", "", "", "- ", "* ", "  - ", "3. ", "# ", "> ", "    ", "|", "|-|-|\n", "```", "\n")


def random_texts(count, most_lines=5, seed=25):
    choose = random.Random(seed)
    pieces = (*_MARKS.split(), *_WORDS, *_WORDS, *" " * 16)

    def line():
        return choose.choice(_OPENINGS) + "".join(choose.choices(pieces, k=choose.randrange(9)))

    return ["\n".join(line() for _ in range(choose.randint(1, most_lines))) for _ in range(count)]


def is_whole(typed, shown):
    """Whether all that was typed is shown in order, but for what is drawn: code, tables and links."""
    drawn = r"(?m)^(?=.*\|)[ \t|:-]+$|!*\[|[`|\]()\s]"
    rest = iter(shown)
    return all(character in rest for character in re.sub(drawn, "", typed))
