"""Decide whether a match does what it looks like, from what stands around it.

One expression for each language splits a file into code, strings and comments. A parser would cost
a commit more than all else that we do, and would fail on a file that is half written.
"""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from reflectgit.risks.signals.patterns import Context, Language

# How far we look for the bracket or the line that something stands in.
_REACH = 1500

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

_SCRIPTS = ("shell", "yaml", "terraform")
_SHOWS_OR_COMPARES = (
    r"(?i)(?<!s)(?<!sn)print|\blog|logg|console|warn|error|exception|debug|\binfo|fatal|panic"
    r"|assert|expect|writeline|(?:starts|ends)_?with|prefix|contains|includes|equals|match|regex"
    r"|\bre\.|compile|alert|confirm|prompt|echo|translate|gettext|^[t_]$|toast|flash|bail"
)
_SAID_OR_COMPARED = (
    r"(?i)\b(?:raise|throw|puts|echo|print|warn|abort|case|when|logger\.\w+)\b[^(]*$|[=!]=\s*$"
    r"|(?:msg|message|help|description|label|title|hint|text|example|doc|warning|error|reason"
    r"|usage|note|placeholder|pattern)s?\w{0,5}[\"']?\s*(?::=|=>|[:=])\s*[({]?\s*$"
)
_FORMATS = r"(?i)sn?printf$|format!?$"
_RUNS = r"(?i)system|exec|spawn|popen|\brun|call|output|command|process|\bsh\b|shell|passthru"
_STARTS_COMMAND = (
    r"""(?:^|[;&|(`"'\[{]|\b(?:sudo|RUN|then|do|else|if|exec|xargs|-exec|time|env)|\w:|=\S*)"""
    r"[\s@!-]*(?:/[\w/]*/)?$"
)
# Constants, numbers, quoted values and lists of placeholders cannot carry an attacker's text.
_HARMLESS = (
    r"(?s)\{?(?:\w+(?:\.|::))*_?[A-Z][A-Z0-9_]+\}?|\d+"
    r"|(?i:.*(?:quote|escape|sanitiz|placeholder|marks|intval|\bint\(|\blen\(|itoa|['\"]\?).*)"
)
_OPERAND = r"[\w$@]++(?:(?:\.|->|::)\w++|\((?:[^()]|\([^()]*+\))*+\)|\[[^\]]*+\])*+"
_NAME = r"""[\w.`"\[\]{}$#%\\-]+"""
_QUERY = (
    r"[\s(]*(?:"
    r"(?:SELECT|WITH)\s.*\bFROM\b|INSERT\s+(?:OR \w+ )?INTO\s|UPDATE\s.*\bSET\b|DELETE\s+FROM\s"
    r"|(?:DROP|ALTER|TRUNCATE|CREATE)\s+(?:TABLE|DATABASE|USER)\s|(?:WHERE|ORDER BY)\s"
    rf"|(?:AND|OR)\s+{_NAME}\s*(?:[=<>]|I?LIKE\b|IN\b)"
    rf"|(?i:select\s+(?:distinct\s+)?(?:\*|[\w.()*]+(?:\s*,\s*[\w.()*]+)+)\s+from\s"
    rf"|(?:select\s+\S+|delete)\s+from\s+{_NAME}\s+(?:\w+\s+)?(?:join\s|order by"
    rf"|where\s+\S+\s*(?:[=<>]|like|in\b))"
    rf"|insert\s+into\s+{_NAME}\s*(?:\(|values)|update\s+{_NAME}\s+set\s+{_NAME}\s*="
    rf"|(?:where|and)\s+[\w.]+\s*(?:=|like)\s*'))"
)
_TAKES_CONDITION = r"(?:\.|->)(?:where|having|order|(?:where|orderBy|having)Raw|Where|Order|Raw)$"


class _String(NamedTuple):
    start: int
    end: int
    text: str  # without its quotes
    holes: tuple[str, ...]  # the expressions that are put into it


class _Syntax(NamedTuple):
    comment: str
    string: str
    filled: str = "(?!)"  # how a string starts if it may have holes
    hole: str = ""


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


class SplitSource:
    """A file in two forms, in which everything stands where it does in the text.

    `code` has spaces for comments and docstrings. `shape` also has `"___"` for each string, or
    `"$$$"` for one with holes.
    """

    def __init__(self, text: str, language: Language) -> None:
        self.language = language
        self.strings: list[_String] = []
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

    def string_at(self, at: int) -> _String | None:
        index = bisect_right(self.strings, at, key=lambda string: string.start) - 1
        return self.strings[index] if index >= 0 and at < self.strings[index].end else None

    def before(self, at: int) -> str:
        """Return the shape of a line, up to a position in it."""
        return self.shape[max(at - 200, 0) : at].rpartition("\n")[2]

    def open_bracket(self, at: int) -> int | None:
        """Find the round bracket that a position is within."""
        depth = 0
        for index in range(at - 1, max(at - _REACH, 0) - 1, -1):
            depth += (self.shape[index] == ")") - (self.shape[index] == "(")
            if depth < 0:
                return index
        return None

    def callee(self, at: int) -> str:
        """Name the function that a position is an argument of, such as `log.info`."""
        if (bracket := self.open_bracket(at)) is None:
            return ""
        return re.split(r"[^\w.:!>$-]", self.before(bracket).rstrip())[-1]

    def arguments(self, at: int) -> list[slice]:
        """Locate the arguments from a position to the end of their call."""
        found, start, depth = [], at, 0
        for mark in re.compile(r"[()\[\]{},;]").finditer(self.shape, at, at + _REACH):
            depth += (mark[0] in "([{") - (mark[0] in ")]}")
            if depth < 0 or (depth == 0 and mark[0] in ",;"):
                found.append(slice(start, mark.start()))
                start = mark.end()
                if mark[0] != ",":
                    break
        return found


def _in_code(source: SplitSource, match: re.Match[str]) -> bool:
    """Whether a match is outside strings, or starts in one that is only its key."""
    string = source.string_at(match.start())
    return string is None or match.end() > string.end


def _string(token: re.Match[str], syntax: _Syntax) -> _String:
    piece = token[0]
    if piece.startswith("<<"):
        text = piece.partition("\n")[2].rpartition("\n")[0]
    else:
        quoted = piece.lstrip("rRbBfFuU$@#").rstrip("#")
        width = 3 if quoted.startswith(('"""', "'''")) else 1
        text = quoted[width:-width]
    holes = re.findall(syntax.hole, text) if re.match(syntax.filled, piece) else ()
    return _String(token.start(), token.end(), text, tuple(holes))


def _in_setting(source: SplitSource, match: re.Match[str]) -> bool:
    """Accept code, and a string that is data, such as a connection string or a policy."""
    string = source.string_at(match.start())
    if string is None or _in_code(source, match):
        return True
    is_sentence = re.search(r"(?i)(?:^|\s)[a-z']+ [a-z']+ ", string.text) and "{" not in string.text
    return not is_sentence and not _is_message(source, string)


def _in_command(source: SplitSource, match: re.Match[str]) -> bool:
    """Accept a command that a script runs, or that a program hands to the system."""
    start, string = match.start(), source.string_at(match.start())
    before = source.code[max(start - 200, 0) : start].rpartition("\n")[2]
    if not re.search(_STARTS_COMMAND, before) or (string and _is_message(source, string)):
        return False
    if source.language in _SCRIPTS:
        return True
    runs = f"{_RUNS}|(?:cmd|args) ="
    return bool(string and re.search(runs, source.callee(start) or source.before(start)))


def _in_statement(source: SplitSource, match: re.Match[str]) -> bool:
    """Accept SQL in a file of SQL, or at the start of a statement in a string."""
    string = source.string_at(match.start())
    if source.language == "sql":
        return string is None and not re.search(r"(?i)grant|revoke", source.before(match.start()))
    if string is None:
        return source.language in _SCRIPTS and match[0][:4].isupper()
    before = source.code[max(string.start, match.start() - 200) : match.start()]
    starts = re.search(r"""(?:^\W*\w{0,2}["'`]+|[;\n]|-[ce] \\?["'])\s*$""", before)
    is_title = match[0][:4].istitle()
    is_label = is_title and not re.search(r"(?i)exec|query", source.callee(string.start))
    goes_on = re.match(r"\s*(?:in|not in)\b", source.shape[string.end : string.end + 20])
    return bool(starts) and not (is_label or goes_on or _is_message(source, string))


def _has_built_command(source: SplitSource, match: re.Match[str]) -> bool:
    """Accept a call whose next argument is not a fixed text."""
    is_defined = re.search(r"\b(?:def|function|func|fn|int|void)\s+$", source.before(match.start()))
    if is_defined or not _in_code(source, match):
        return False
    return any(_varies(source, argument) for argument in source.arguments(match.end())[:1])


def _has_shell_option(source: SplitSource, match: re.Match[str]) -> bool:
    """Accept `shell=True` and its kin, unless the command is a fixed text."""
    if not _in_code(source, match):
        return False
    bracket = source.open_bracket(match.start())
    if bracket is None or source.before(bracket).lstrip().startswith("def "):
        return False
    if source.language == "python" and not re.search(_RUNS, source.callee(bracket + 1)):
        return False
    first, *others = source.arguments(bracket + 1) or [slice(0, 0)]
    positional = [each for each in others if not re.search("[={*]", source.shape[each])]
    return any(_varies(source, each) for each in (first, *positional) if each.stop < match.end())


def _fills_string(source: SplitSource, match: re.Match[str]) -> bool:
    """Accept a match that ends on the first character of a string with text put into it."""
    string = source.string_at(match.end() - 1)
    if string is None or string.start != match.end() - 1:
        return False
    outer = source.string_at(match.start())
    return outer in (None, string) and _any_harmful(source, _assembled(source, string)[1])


def _builds_query(source: SplitSource, match: re.Match[str]) -> bool:
    """Accept a string of SQL into which values are formatted or joined."""
    string = source.string_at(match.start())
    if string is None:
        return False
    text, holes = _assembled(source, string)
    callee = source.callee(string.start)
    is_template = source.code[string.start] == "`"
    is_tagged = is_template and re.search(r"[\w>]$", source.before(string.start))
    if is_tagged or re.search(r"Interpolated|(?:From|Execute)Sql(?:Async)?$|SQL$", callee):
        return False  # these send the holes as parameters
    if callee.endswith("Sprintf"):  # its caller takes the text
        callee = source.callee(source.code.rfind("Sprintf", 0, string.start) - len("fmt."))
    is_condition = re.search(_TAKES_CONDITION, callee) and re.search(r"[=<>]|(?i:like)", text)
    is_query = is_condition or re.match(f"(?s){_QUERY}", text[:_REACH])
    return bool(is_query) and _any_harmful(source, holes) and not _is_message(source, string)


def _assembled(source: SplitSource, string: _String) -> tuple[str, list[str]]:
    """Follow a string through what is joined or formatted into it. Return its text and holes."""
    text, holes, at = string.text, list(string.holes), string.end
    plus = r"\." if source.language == "php" else r"\+"
    joined = re.compile(
        rf'[\s\\]*+(?:{plus}\s*+)?(?=")|(?:\s*+{plus}|\)\s*\.[aA]ppend\()\s*+({_OPERAND})'
    )
    while (part := joined.match(source.shape, at)) and at < string.end + _REACH:
        following = None if part[1] else source.string_at(part.end())
        if following:
            text, at = text + following.text, following.end
            holes += following.holes
        else:
            text, at = text + "{}", part.end() + (not part[1])
            holes.append(source.code[part.start(1) : part.end(1)])
    formatted = re.compile(r"\s*\)?\s*(?:%\s*\(|\.format(?:ted)?\()|\s*%\s*([\w.]+)")
    if values := formatted.match(source.shape, at):
        arguments = [source.code[each] for each in source.arguments(values.end())]
        holes += [values[1]] if values[1] else arguments
    elif re.search(r"%[sv]|\{\w*\}", text) and re.search(_FORMATS, source.callee(string.start)):
        holes += [source.code[each] for each in source.arguments(at)[1:]]
        holes += re.findall(r"\{([a-z]\w*)\}", text)
    return text, holes


def _any_harmful(source: SplitSource, holes: list[str]) -> bool:
    values = (re.sub(r"^\w+=", "", hole.strip()[:200]) for hole in holes)
    unknown = (value for value in values if value and not re.fullmatch(_HARMLESS, value))
    return not all(_is_fixed(source, value) for value in unknown)


def _varies(source: SplitSource, argument: slice) -> bool:
    shape = source.shape[argument]
    if re.fullmatch(r'(?:\s*args=)?(?:[\s+.,&\[\]]|"_*+")*+', shape):
        return False
    if shape.lstrip().startswith('"'):
        string = source.string_at(argument.start + shape.index('"'))
        return string is not None and _any_harmful(source, _assembled(source, string)[1])
    return _any_harmful(source, [source.code[argument]])


def _is_fixed(source: SplitSource, name: str) -> bool:
    """Whether a variable is only ever given a plain string."""
    if not name.lstrip("$").isidentifier():
        return False
    name = re.escape(name)
    assigned = re.findall(rf"{name}(?<![\w.]{name})\s*([:+.]?=(?!=).*)", source.shape)
    return bool(assigned) and all(re.fullmatch(r':?= "_*";?\s*', value) for value in assigned)


def _is_message(source: SplitSource, string: _String) -> bool:
    """Whether a string is only shown, thrown or compared."""
    callee = source.callee(string.start)
    if re.search(r"(?i)(?:exec|query|sql|raw|prepare)\w*$", callee) and "xception" not in callee:
        return False
    bracket = source.open_bracket(string.start)
    if bracket is not None and re.search(_FORMATS, callee):
        callee = source.callee(bracket)
    said = re.search(_SAID_OR_COMPARED, source.before(string.start))
    return bool(said or re.search(_SHOWS_OR_COMPARES, callee))


ACCEPTS: dict[Context, Callable[[SplitSource, re.Match[str]], bool]] = {
    "code": _in_code,
    "setting": _in_setting,
    "command": _in_command,
    "statement": _in_statement,
    "built command": _has_built_command,
    "shell option": _has_shell_option,
    "filled string": _fills_string,
    "built query": _builds_query,
}
