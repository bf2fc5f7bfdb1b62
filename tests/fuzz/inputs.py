"""What the fuzz tests are made of. `FUZZ_TIMES=100` runs a hundred times as many examples."""

import os

from hypothesis import settings
from hypothesis import strategies as st


def examples(count):
    return settings(max_examples=count * int(os.environ.get("FUZZ_TIMES", "1")))


def made_of(*pieces, most=10):
    """Texts of a language's own pieces, which reach further into its parser than any text does."""
    odd = [
        "\n",
        "\t",
        " ",
        "\r",
        "\0",
        "\x85",
        "\u2028",
        "\ufeff",
        "é",
        "٣",
        "²",
        "\U0010ffff",
        "\\",
        "'",
        '"',
    ]
    piece = st.sampled_from([*pieces, *odd])
    return st.lists(st.one_of(piece, piece, st.text(max_size=3)), max_size=most).map("".join)


SHELL = made_of(
    *("git push ", "rm -rf ", "sed -i ", "tee ", "cp ", "mv ", "cd ", "echo ", "gen/a ", "-- "),
    *("sh -c ", "eval ", "env ", "env -S ", "sudo -u ", "xargs ", "find . -exec ", "python -m "),
    *("timeout ", "uv run ", "npx ", "for x in ", "; do ", "; done", "if ", "; then ", "; fi"),
    *("$(", ")", "(", "`", "{ ", "}", "${", "$x", "$'", "x=", "&&", "||", "|", ";", "&", "!", "#"),
    *(">", ">>", "2>&1", "<<E\n", "\nE\n", "<<<", "<(", "~", "*", "..", "/", "-", "-t", "=", "\\x"),
    most=14,
)


@st.composite
def damaged(draw, value):
    """A JSON value, with one part replaced or left out."""
    if isinstance(value, dict | list) and value and draw(st.integers(0, 5)):
        copy = value.copy()
        key = draw(st.sampled_from(list(value if isinstance(value, dict) else range(len(value)))))
        if draw(st.integers(0, 7)):
            copy[key] = draw(damaged(value[key]))
        else:
            del copy[key]
        return copy
    odd = [None, True, -1, 1e999, 10**30, "", "\ud800", "a\0b", "/", "x" * 5000, "{", "[1]"]
    shapes = [[], {}, [None], [[]], [{}], [1, "a"], {"text": 1}, {"command": [1]}, [value]]
    return draw(st.sampled_from([*odd, *shapes]) | SHELL)
