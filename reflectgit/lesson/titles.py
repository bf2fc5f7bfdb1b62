"""Make a title from prose."""

_TITLE_CHARS = 160


def title_and_body(text: str) -> tuple[str, str]:
    """A short statement is all title. A long one is headed by its first sentence."""
    if len(text) <= _TITLE_CHARS:
        return text, ""
    first, stop, rest = text.partition(". ")
    if stop and len(first) <= _TITLE_CHARS:
        return first, rest
    return f"{text[:_TITLE_CHARS].rsplit(' ', 1)[0]}…", text
