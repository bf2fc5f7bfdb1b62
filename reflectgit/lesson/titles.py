"""Make a title from prose."""

import re

from reflectgit.base.text import sentence_ends

SHORT_TITLE_CHARS = 160
# What an importer adds to its source's words: the label of a note, and between two headings.
CONTEXT = "Context"
OR = " / "

_LABEL_CHARS = 16  # one such as "Important!" is no title
_CLAUSE_CHARS = range(40, 240)


def title_and_body(text: str) -> tuple[str, str]:
    """Split a statement. A short one is all title; a long one is headed by its first sentence."""
    if len(text) <= SHORT_TITLE_CHARS:
        return text, ""
    first, stop, rest = text.partition(". ")
    if stop and len(first) <= SHORT_TITLE_CHARS:
        return first, rest
    return f"{text[:SHORT_TITLE_CHARS].rsplit(' ', 1)[0]}…", text


def first_sentence(line: str) -> tuple[str, str]:
    """Split a line of Markdown into its first sentence and the rest."""
    cut = next((end for end in sentence_ends(line) if end > _LABEL_CHARS), len(line))
    return line[:cut], line[cut:]


def first_clause(sentence: str) -> tuple[str, str]:
    """Split a long sentence at a dash, colon or full stop, unless an exception follows."""
    for mark in re.finditer(r"(?:[.;:]| \u2014) (?!but|except|unless|only|not|if|when)", sentence):
        clause = sentence[: mark.start()]
        brackets = (clause.count(start) == clause.count(end) for start, end in ("()", "{}", "[]"))
        is_closed = clause.count("`") % 2 == 0 and all(brackets)
        if is_closed and len(clause) in _CLAUSE_CHARS and not clause.endswith(("e.g", "i.e", "vs")):
            return clause, sentence[mark.end() :]
    return sentence, ""


def plain(title: str) -> str:
    """Remove the emphasis and the closing mark that a title has no use for."""
    parts = re.split(r"(`[^`]*`)", title)
    joined = "\0".join(parts[::2])
    joined = re.sub(r"(?<![\w/*])\*\*(?=[^\s/*])([^*]++)(?<=[^\s/*])\*\*(?![/*])", r"\1", joined)
    if len(prose := joined.split("\0")) == len(parts[::2]):
        parts[::2] = prose
    return re.sub(r"(?<![. ])[.:。]$", "", "".join(parts).strip())
