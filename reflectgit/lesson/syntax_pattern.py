"""The `ast:` patterns, through ast-grep's program: the one module that starts it."""

import json
import os
import re
import subprocess
import sysconfig
from functools import cache, lru_cache, partial

from reflectgit.base import MalformedError, ReflectError
from reflectgit.base.programs import find_program

_ENDINGS = {
    "python": "py pyi pyw ipynb",
    "javascript": "js jsx mjs cjs",
    "typescript": "ts mts cts",
    "tsx": "tsx",
    "go": "go",
    "rust": "rs",
    "java": "java",
    "kotlin": "kt kts",
    "scala": "scala sc",
    "c": "c",
    "cpp": "cc cpp cxx h hh hpp hxx",
    "csharp": "cs",
    "ruby": "rb rake",
    "php": "php",
    "swift": "swift",
    "lua": "lua",
    "elixir": "ex exs",
    "css": "css",
    "bash": "sh bash",
}
_LANGUAGES = {end: language for language, endings in _ENDINGS.items() for end in endings.split()}
# Outside a function, these read `f(x)` as a conversion or a declaration.
_AROUND_A_CALL = {"go": "func f() { %s }", "c": "void f() { %s; }", "cpp": "void f() { %s; }"}
_LONGEST = 1_000
_SECONDS = 3
_BAD_PATTERN = 8  # ast-grep's exit status


def validate(pattern: str) -> None:
    """Refuse a pattern that is not one whole piece of code in any language."""
    # A shell takes any words for a command, and PHP any text outside its tags.
    languages = (name for name in _ENDINGS if name not in ("bash", "php"))
    is_text = len(pattern) <= _LONGEST and not re.search("[\0\ud800-\udfff]", pattern)
    try:
        is_code = is_text and any(_is_whole(pattern, language) for language in languages)
    except ReflectError:  # no fault of the lesson's, and a search will report it
        return
    if not is_code:
        fault = "is not one whole piece of code in any language that ast-grep reads"
        hint = "Write one expression or statement, with $NAME for a part and $$$ for several"
        raise MalformedError(fault, hint)


@lru_cache(maxsize=16)  # several guards may have one pattern
def find(path: str, text: str, pattern: str) -> list[tuple[int, int]]:
    """List the first and last line of each match in a file's text."""
    language = _LANGUAGES.get(path.rpartition(".")[2].lower())
    if language is None:
        return []
    wanted = {"context": pattern}
    if language in _AROUND_A_CALL and re.fullmatch(r"[\w.$:>-]+\(.*\)", pattern):
        wanted = {"context": _AROUND_A_CALL[language] % pattern, "selector": "call_expression"}
    rule = {"id": "r", "severity": "warning", "language": language, "rule": {"pattern": wanted}}
    inline = f"--inline-rules={json.dumps(rule, ensure_ascii=False)}"
    # Its own comment must not waive a rule of ours.
    text = text.replace("ast-grep-ignore", "ast_grep_ignore")
    # The JSON format would repeat a minified file's one line for every match.
    done = _run(pattern, text, "scan", inline, "--format=github")
    found = re.findall(rb"line=(\d+),endLine=(\d+)", done.stdout)
    return [(int(first), int(last)) for first, last in found]


@cache
def _is_whole(pattern: str, language: str) -> bool:
    code = re.sub(r"\$\$\$[A-Z_0-9]*|\$[A-Z_][A-Z_0-9]*", "x", pattern)
    parse = partial(_run, pattern, "", "run", f"--lang={language}", "--debug-query=sexp")
    if re.search(rb'\(ERROR|\(MISSING (?!";")', parse(f"--pattern={code}").stderr):
        return False
    return parse(f"--pattern={pattern}").returncode != _BAD_PATTERN


def _run(pattern: str, text: str, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    """Run ast-grep on a text. It gets an empty config, since a clone's could load a library."""
    command = [_program(), *arguments, "--stdin", f"--config={os.devnull}"]
    data, why = text.encode("utf-8", "replace"), "failed"
    try:
        done = subprocess.run(command, input=data, capture_output=True, timeout=_SECONDS)
        if done.returncode in (0, 1, _BAD_PATTERN):  # a bad one is another language's
            return done
    except subprocess.TimeoutExpired:
        why = f"took over {_SECONDS} seconds"
    except OSError as error:
        why = f"could not start ({error})"
    raise ReflectError(f"the search for `{pattern}` {why}, and was skipped", "Simplify the pattern")


@cache
def _program() -> str:
    """Find the one that was installed with us, whose folder need not be on PATH."""
    schemes = (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
    found = find_program("ast-grep", [sysconfig.get_path("scripts", name) for name in schemes])
    if found is None:
        fault = "ast-grep is missing, so `ast:` rules are skipped"
        raise ReflectError(fault, "Install reflectgit again")
    return found
