"""How `add` and `edit` take a lesson: as options, from standard input, or in git's editor."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from reflectgit.authoring import edit, rule_fields
from reflectgit.base import MalformedError, ReflectError, UsageError, encoding, limits, values
from reflectgit.base.console import YELLOW, Console, Styled, is_terminal
from reflectgit.cli import options
from reflectgit.cli.command import Args, Output, flag, group, json_flag, option, repeated
from reflectgit.git import Repo, process
from reflectgit.lesson import lesson_file, rule_syntax, view
from reflectgit.lesson.model import CONFIDENCES, ENFORCEMENTS, TYPES
from reflectgit.safety.credentials import without_credentials
from reflectgit.store import files, places

_CHOICES = {"enforce": ENFORCEMENTS}
_LEVELS = f"a level, not a number as on `assess`: {', '.join(CONFIDENCES)}"
_ANCHORS = "the code it is about: path, dir/, a glob, path:10-24 or path::symbol"
_HARMLESS = "keep what only looks like a credential; the lesson then warns its reviewer"

field_options = (
    option("-m", "--message", action="append", metavar="BODY", help="a paragraph; - reads stdin")
    + option("--type", type=str.lower, choices=TYPES, metavar="T", help=", ".join(TYPES))
    + option("--confidence", type=str.lower, choices=CONFIDENCES, metavar="LEVEL", help=_LEVELS)
    + repeated("--tag", metavar="T", help="a tag; repeat it, or use commas")
    + repeated("--file", metavar="ANCHOR", help=_ANCHORS)
    + repeated("--source", metavar="FILE:LINE", help="the order that it enforces: AGENTS.md:12")
    + repeated("--entity", metavar="NAME", help="a file, symbol, library or error that it is about")
    + repeated("--relation", metavar="TEXT", help='such as "pool exhaustion causes TimeoutError"')
    + flag("--always", help=rule_fields.ALWAYS)
    + options.personal_flag
    + flag("--allow-credential", help=_HARMLESS)
    + json_flag
    + group(
        "rules",
        *(
            repeated(f"--{kind.replace('_', '-')}", metavar=metavar, help=about)
            for kind, (metavar, about) in rule_fields.LISTS.items()
        ),
        *(
            option(f"--{key}", type=str.lower, choices=_CHOICES.get(key), metavar=name, help=about)
            for key, (name, about) in rule_fields.SINGLE.items()
        ),
    )
)

_KEPT_BYTES = 16 * 1024 * 1024


def fields(args: Args) -> dict[str, object]:
    """Return the front matter that the options set."""
    rules = {key: _patterns(key, getattr(args, key)) for key in rule_fields.LISTS}
    anchors = edit.typed_anchors(args.repo, listed(args.file, decode=False))
    passages = edit.typed_passages(args.repo, listed(args.source, decode=False))
    tags = (tag.strip().removeprefix("[").removesuffix("]") for tag in listed(args.tag))
    given: dict[str, object] = {
        "title": args.title and typed_text(args.title),
        "type": args.type,
        "tags": options.tags_of(re.sub(r"\s+#", ",", tag) for tag in tags),
        "confidence": args.confidence,
        **rule_fields.read(args.repo, vars(args) | rules),
        "entities": listed(args.entity),
        "relations": listed(args.relation),
        "anchors": [lesson_file.anchor_fields(anchor) for anchor in anchors],
        "passages": [lesson_file.anchor_fields(passage) for passage in passages],
    }
    return {key: value for key, value in given.items() if value}


def _patterns(kind: str, arguments: list[str]) -> list[str]:
    if kind == "forbid" and any(map(values.quoted_list, arguments)):
        raise MalformedError(
            "--forbid has a list, which could be several patterns or one piece of code",
            "Repeat the flag for each, or put `word:` before the code",
        )
    return listed(arguments)


def listed(arguments: list[str], *, decode: bool = True) -> list[str]:
    """Read a repeatable option, to which a program may have passed a whole list as JSON."""
    items = []
    for text in map(typed_text if decode else str, arguments):
        as_list = values.quoted_list(text)
        items += [text] if as_list is None else as_list
    return items


def body(args: Args) -> str | None:
    if args.message is None:
        return None
    return "\n\n".join(read_stdin() if text == "-" else typed_text(text) for text in args.message)


def typed_text(argument: str) -> str:
    return decoded(os.fsencode(argument), "an argument")


def decoded(data: bytes, subject: str, limit: int = limits.FILE_BYTES) -> str:
    try:
        text = files.decode(data, limit)
        encoding.exactly(data)
    except MalformedError as error:
        raise error.about(subject) from None
    return text


def read_stdin() -> str:
    return decoded(sys.stdin.buffer.read(limits.FILE_BYTES + 1), "standard input")


def announce(verb: str, saved: edit.Saved, args: Args, console: Output) -> None:
    """Say that a lesson was saved, with its warnings and what its rules would have stopped."""
    lesson, notices, proof = saved.lesson, list(saved.notices), None
    if lesson.rules:
        from reflectgit.rules import backtest
        from reflectgit.setup import client_settings

        proof = backtest.prove(args.repo, lesson, options.progress)
        gaps = client_settings.unchecked(args.repo, [lesson])
        notices += (f"{gap}. {client_settings.TO_CHECK_ALL}" for gap in gaps)
    Console(sys.stderr).show(view.warnings(lesson.warnings))
    options.warn(notices)
    console.result(view.saved_json(lesson, saved.path, proof))
    console.say(f"{verb} ", Styled(lesson.id, YELLOW), f"  {saved.path}")
    if proof:
        console.show(f"  rule: {rule_syntax.in_words(rule, lesson)}" for rule in lesson.rules)
        console.show(["  it passes its examples"] if lesson.stops or lesson.allows else [])
        console.show(backtest.proof_lines(lesson, proof))


def is_available(repo: Repo) -> bool:
    """Say whether an editor may open. With no terminal it must be named: vi would hang a script."""
    named = any(map(os.environ.get, ("GIT_EDITOR", "VISUAL", "EDITOR")))
    return named or is_terminal(sys.stdin) or bool(repo.ask("config", "core.editor"))


@contextmanager
def edited(repo: Repo, text: str) -> Iterator[str]:
    """Yield the text as the user left it. If it is refused, it is kept, less any credential."""
    editor = repo.ask("var", "GIT_EDITOR") if is_available(repo) else ""
    if not editor:
        raise UsageError("there is no editor to open", "Set $EDITOR, or give the text with -m")
    file = places.scratch(repo, f"lesson-{os.urandom(3).hex()}.md")
    files.write_bytes(file, text.encode("utf-8", "replace"))
    command = (
        [*process.through_gits_shell(editor), file]
        if os.name == "nt"
        else ["sh", "-c", f'{editor} "$0"', file]
    )
    status = subprocess.run(command).returncode
    data = files.read_bytes(file, _KEPT_BYTES) or b""
    result = decoded(data, f"your text, which is kept in {file},", _KEPT_BYTES)
    try:
        if status:
            raise ReflectError(f"the editor `{editor}` failed", "Nothing was changed")
        yield result
    except (ReflectError, OSError) as error:
        if result.strip() in ("", text.strip()):
            files.remove(file)
            raise
        files.write_text(file, without_credentials(result))
        message, hint = (
            (error.message, error.hint) if isinstance(error, ReflectError) else (str(error), "")
        )
        raise ReflectError(message, f"{hint}. Your text is kept in {file}".lstrip(". ")) from None
    files.remove(file)
