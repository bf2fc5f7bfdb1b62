"""Put anyone's text into Markdown."""

import re

from reflectgit.base.console import printable
from reflectgit.base.text import clip

_CHARS = 400
_JOINER = "\u2060"


def markdown_text(untrusted: str) -> str:
    """Markdown that renders as this text, with no markup, mention, reference or link in it."""
    plain = printable(clip(untrusted.strip(), _CHARS))
    plain = re.sub(r"[@#]|:(?=[/\w])|(?<=www)\.|(?<=GH)-", lambda mark: mark[0] + _JOINER, plain)
    plain = re.sub(r"[\\`*\[\]|~$!%]|(?<![^\W_])_|_(?![^\W_])|^[-+=#]", r"\\\g<0>", plain)
    plain = re.sub(r"^(\d+)([.)])(?![^ ])", r"\1\\\2", plain)  # or it would number a list
    return plain.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
