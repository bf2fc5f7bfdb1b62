"""Make a title from prose."""

import re

SHORT_TITLE_CHARS = 160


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
    ends = re.finditer(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\betc)[.!?]\** (?=[^a-z])|。", line)
    # A label such as "Important!" is no title, and a full stop in a code span ends nothing.
    cuts = (e.end() for e in ends if e.end() > 16 and line.count("`", 0, e.end()) % 2 == 0)
    cut = next(cuts, len(line))
    return line[:cut], line[cut:]


def plain(title: str) -> str:
    """Remove the emphasis and the closing mark that a title has no use for."""
    parts = re.split(r"(`[^`]*`)", title)
    joined = "\0".join(parts[::2])
    joined = re.sub(r"(?<![\w/*])\*\*(?=[^\s/*])([^*]++)(?<=[^\s/*])\*\*(?![/*])", r"\1", joined)
    if len(prose := joined.split("\0")) == len(parts[::2]):
        parts[::2] = prose
    return re.sub(r"(?<![. ])[.:。]$", "", "".join(parts).strip())
