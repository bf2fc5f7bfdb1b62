"""Split a source file into code, strings and comments.

One expression for each language does it. A parser would cost a commit more than all else that we
do, and would fail on a file that is half written.
"""

import re
from bisect import bisect_right
from functools import cached_property
from typing import NamedTuple

from reflectgit.risks.signals.languages import Language

# How far we look for the bracket or the line that something stands in.
REACH = 1500


class String(NamedTuple):
    start: int
    end: int
    text: str  # without its quotes
    holes: tuple[str, ...]  # the expressions that are put into it


class _Syntax(NamedTuple):
    comment: str
    string: str
    filled: str = "(?!)"  # how a string starts if it may have holes
    hole: str = ""


_DOUBLE = r'"(?:[^"\\\n]|\\.)*+"'
_SINGLE = r"'(?:[^'\\\n]|\\.)*+'"
_LONG_DOUBLE = r'"(?:[^"\\]|\\.)*+"'
_LONG_SINGLE = r"'(?:[^'\\]|\\.)*+'"
_BACKTICK = r"`(?:[^`\\]|\\.)*+`"
_TRIPLE = r'""".*?(?:"""|\Z)' + r"|'''.*?(?:'''|\Z)"
_CHARACTER = r"'(?:[^'\\\n]|\\[^\n]{1,9}?)'"
_REGEX = r"(?:(?<=[(,=:\[!|&~])|(?<=[(,=:|&~] ))/(?![*/ ])(?:[^/\\\n]|\\.)++/"
_HEREDOC = r"""<<[-~< ]?["']?(?P<mark>[A-Z_]{2,})\b[^\n]*\n.*?(?:^[ \t]*(?P=mark)\b|\Z)"""
_BLOCK = r"/\*.*?(?:\*/|\Z)"
_SLASHES = rf"//[^\n]*|{_BLOCK}"
_HASH = r"(?<!\S)#[^\n]*"
# What a script only prints or searches for is prose, unless it is piped into another command.
_PRINTED = (
    r"(?<![\w./$-])(?:echo|printf|e?grep|rg|log|warn|die|info|error|fail)[ \t]"
    rf"(?:{_LONG_DOUBLE}|'[^']*+'|[^\n;|&>\"'])*+(?!\|[^|]|>>? ?[^& ])"
    r"""|\bcat (?:>&2 )?<<-? ?["']?(?P<end>\w+)["']?(?: >&2)?\n.*?(?:^\s*(?P=end)$|\Z)"""
)
_DESCRIBED = (
    r"^(?P<indent> *+(?P<dash>- )?)"
    r"(?:description|summary|title|message|msg|help|label|comment|notes?|placeholder|about)"
    r" ?[:=][^\n]*(?:\n(?(dash)(?!)|(?P=indent)) [^\n]*)*+"
    r"|^ *+(?:- )?name: \S+ [^\n]*"
)
_DOLLAR = r"(?<!\\)\$(\{[^}\n]*\}|[A-Za-z_][\w>-]*)"
_BRACES = r"(?<!\{)\{([^{}\n]+)\}"

_SYNTAX: dict[Language, _Syntax] = {
    "python": _Syntax(
        r"#[^\n]*", rf"(?:\b[rRbBfFuU]{{1,2}})?(?:{_TRIPLE}|{_DOUBLE}|{_SINGLE})", "[rR]?[fF]", _BRACES
    ),
    "js": _Syntax(_SLASHES, f"{_DOUBLE}|{_SINGLE}|{_BACKTICK}|{_REGEX}", "`", r"\$\{([^}]*)\}"),
    "go": _Syntax(_SLASHES, f"{_DOUBLE}|{_CHARACTER}|`[^`]*+`"),
    "java": _Syntax(_SLASHES, f"{_TRIPLE}|{_DOUBLE}|{_SINGLE}", '"', _DOLLAR),
    "ruby": _Syntax(
        r"#[^\n]*|^=begin.*?(?:^=end|\Z)",
        rf"{_HEREDOC}|{_DOUBLE}|{_SINGLE}|`[^`\n]*+`|%[xqQw](?:\([^)\n]*\)|\{{[^\n]*\}})|{_REGEX}",
        "[\"`<]|%[xQ]",
        r"#\{([^}]*)\}",
    ),
    "php": _Syntax(
        rf"{_SLASHES}|#(?!\[)[^\n]*",
        rf"{_HEREDOC}|{_LONG_DOUBLE}|{_LONG_SINGLE}|`[^`\n]*+`",
        '["`]|<<<[^\']',
        _DOLLAR,
    ),
    "csharp": _Syntax(
        _SLASHES,
        rf'\$*(?:{_TRIPLE}|@\$?"(?:[^"]|"")*+"|{_DOUBLE})|{_CHARACTER}',
        r"@?\$",
        _BRACES,
    ),
    "rust": _Syntax(_SLASHES, rf'\br#+".*?(?:"#+|\Z)|\br"[^"]*+"|{_LONG_DOUBLE}|{_CHARACTER}'),
    "c": _Syntax(rf"{_SLASHES}|^#if 0\b.*?(?:^#e(?:ndif|lse)|\Z)", f"{_DOUBLE}|{_CHARACTER}"),
    "shell": _Syntax(f"{_HASH}|{_PRINTED}", f"{_HEREDOC}|{_DOUBLE}|'[^'\n]*+'", '"|<<-? ?\\w', _DOLLAR),
    "sql": _Syntax(rf"--[^\n]*|^#[^\n]*|{_BLOCK}", "'[^']*+'"),
    "yaml": _Syntax(f"{_HASH}|^;[^\n]*|{_DESCRIBED}|{_PRINTED}", f"{_DOUBLE}|'[^'\n]*+'"),
    "terraform": _Syntax(f"{_SLASHES}|{_HASH}|{_DESCRIBED}", f"{_HEREDOC}|{_DOUBLE}"),
    "json": _Syntax(_SLASHES, _DOUBLE),
}  # fmt: skip


class Source:
    """A file in two forms, in which everything stands where it does in the text.

    `code` has spaces for comments and docstrings. `shape` also has `"___"` for each string, or
    `"$$$"` for one with holes.
    """

    def __init__(self, text: str, language: Language) -> None:
        self.language = language
        self.strings: list[String] = []
        syntax = _SYNTAX[language]
        code: list[str] = []
        shape: list[str] = []
        at, last = 0, ":"  # `last` is the last character of code before the token
        for token in re.finditer(f"(?ms)(?P<comment>{syntax.comment})|{syntax.string}", text):
            between, piece, at = text[at : token.start()], token[0], token.end()
            last = between.rstrip()[-1:] or last
            stands_alone = "\n" in between and between.rpartition("\n")[2].isspace()
            stands_alone = stands_alone or text[token.start() - 1 : token.start()] in "\n"
            is_docstring = piece.endswith(('"""', "'''")) and stands_alone and last not in "(,=[+\\"
            if token["comment"] or (language == "python" and is_docstring):
                piece = form = "\n".join(" " * len(line) for line in piece.split("\n"))
            else:
                string = _string(token, syntax)
                self.strings.append(string)
                form = '"' + ("$" if string.holes else "_") * (len(piece) - 2) + '"'
            code += between, piece
            shape += between, form
        self.code = "".join(code) + text[at:]
        self.shape = "".join(shape) + text[at:]

    @cached_property
    def lines(self) -> list[str]:
        return self.code.split("\n")

    @cached_property
    def _newlines(self) -> list[int]:
        return [newline.end() for newline in re.finditer("\n", self.code)]

    def line_index(self, at: int) -> int:
        return bisect_right(self._newlines, at)

    def string_at(self, at: int) -> String | None:
        index = bisect_right(self.strings, at, key=lambda string: string.start) - 1
        return self.strings[index] if index >= 0 and at < self.strings[index].end else None

    def before(self, at: int) -> str:
        """Return the shape of a line, up to a position in it."""
        return self.shape[max(at - 200, 0) : at].rpartition("\n")[2]

    def open_bracket(self, at: int) -> int | None:
        """Find the round bracket that a position is within."""
        depth = 0
        for index in range(at - 1, max(at - REACH, 0) - 1, -1):
            depth += (self.shape[index] == ")") - (self.shape[index] == "(")
            if depth < 0:
                return index
        return None

    def callee(self, at: int) -> str:
        """Name the function that a position is an argument of, such as `log.info`."""
        bracket = self.open_bracket(at)
        if bracket is None:
            return ""
        return re.split(r"[^\w.:!>$-]", self.before(bracket).rstrip())[-1]

    def arguments(self, at: int) -> list[slice]:
        """Locate the arguments from a position to the end of their call."""
        found, start, depth = [], at, 0
        for mark in re.compile(r"[()\[\]{},;]").finditer(self.shape, at, at + REACH):
            depth += (mark[0] in "([{") - (mark[0] in ")]}")
            if depth < 0 or (depth == 0 and mark[0] in ",;"):
                found.append(slice(start, mark.start()))
                start = mark.end()
                if mark[0] != ",":
                    break
        return found


def _string(token: re.Match[str], syntax: _Syntax) -> String:
    piece = token[0]
    if piece.startswith("<<"):
        text = piece.partition("\n")[2].rpartition("\n")[0]
    else:
        quoted = piece.lstrip("rRbBfFuU$@#").rstrip("#")
        width = 3 if quoted.startswith(('"""', "'''")) else 1
        text = quoted[width:-width]
    holes = re.findall(syntax.hole, text) if re.match(syntax.filled, piece) else ()
    return String(token.start(), token.end(), text, tuple(holes))
