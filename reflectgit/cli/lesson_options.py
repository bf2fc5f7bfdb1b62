"""The options by which `add` and `edit` take fields, and `confirm` and `dispute` feedback."""

import os
import re
import sys
from argparse import ArgumentParser, Namespace
from typing import NamedTuple

from reflectgit.authoring import edit, feedback
from reflectgit.base import encoding, values
from reflectgit.base.console import YELLOW, Console, Line, Styled
from reflectgit.base.errors import MalformedError
from reflectgit.base.limits import FILE_BYTES
from reflectgit.cli import options
from reflectgit.git.repo import Repo
from reflectgit.lesson import lesson_file, view
from reflectgit.lesson.confidence import feedback_from
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import CONFIDENCES, ENFORCEMENTS, MOMENTS, TYPES, Confidence, RuleKind
from reflectgit.store import files
from reflectgit.store.events import Event

_REPEATABLE = (
    ("--tag", "T", "a tag; repeat it, or use commas"),
    ("--file", "ANCHOR", "the code it is about: path, dir/, a glob, path:10-24 or path::symbol"),
    ("--entity", "NAME", "a file, symbol, library or error that it is about"),
    ("--relation", "TEXT", 'such as "pool exhaustion causes TimeoutError"'),
)
_RULES: dict[RuleKind, tuple[str, str]] = {
    "forbid": ("TEXT", "text, word:TEXT, re:PATTERN or ast:PATTERN that no edit may add"),
    "forbid_command": ("PATTERN", "a command that may not be run, such as 'git push --force|-f'"),
    "protect": ("PATH", "a path, folder or glob that may not be written by hand"),
    "require_command": ("PATTERN", "a command that has to pass after its files change"),
    "require_change": ("PATH", "a path, folder or glob that has to change with its files"),
}


class GivenFeedback(NamedTuple):
    id: str
    path: str
    event: str | None
    confidence: Confidence

    def line(self, verb: str) -> Line:
        return f"{verb} ", Styled(self.id, YELLOW), f", now {self.confidence}"


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-m", "--message", action="append", metavar="BODY", help="a paragraph; - reads stdin")
    add("--type", type=str.lower, choices=TYPES, metavar="T", help=", ".join(TYPES))
    levels = f"a level, not a number as on `assess`: {', '.join(CONFIDENCES)}"
    add("--confidence", type=str.lower, choices=CONFIDENCES, metavar="LEVEL", help=levels)
    for flag, metavar, about in _REPEATABLE:
        add(flag, action="append", metavar=metavar, help=about)
    options.personal_flag(parser)
    harmless = "keep what only looks like a credential; the lesson then warns its reviewer"
    add("--allow-credential", action="store_true", help=harmless)
    options.json_flag(parser)
    add = parser.add_argument_group("rules").add_argument
    for kind, (metavar, about) in _RULES.items():
        add(f"--{kind.replace('_', '-')}", action="append", metavar=metavar, help=about)
    by_when = "when a required command is due: commit (the default, and a push too), push or stop"
    add("--before", action="append", type=str.lower, choices=MOMENTS, metavar="WHEN", help=by_when)
    how = "block: refuse every time (the default); warn: stop once in a conversation"
    add("--enforce", type=str.lower, choices=ENFORCEMENTS, metavar="HOW", help=how)


def fields(repo: Repo, args: Namespace) -> dict[str, object]:
    """Return the front matter that the options set."""
    rules = {str(kind): _patterns(kind, getattr(args, kind)) for kind in _RULES}
    anchors = edit.typed_anchors(repo, listed(args.file, decode=False))
    tags = (tag.strip().removeprefix("[").removesuffix("]") for tag in listed(args.tag))
    given: dict[str, object] = {
        "title": args.title and typed_text(args.title),
        "type": args.type,
        "tags": options.tags_of(re.sub(r"\s+#", ",", tag) for tag in tags),
        "confidence": args.confidence,
        **rules,
        "protect": [_rule_path(repo, path) for path in rules["protect"]],
        "require_change": [_rule_path(repo, path) for path in rules["require_change"]],
        "before": args.before[0] if len(args.before or ()) == 1 else args.before,
        "enforce": args.enforce,
        "entities": listed(args.entity),
        "relations": listed(args.relation),
        "anchors": [lesson_file.anchor_fields(anchor) for anchor in anchors],
    }
    return {key: value for key, value in given.items() if value}


def _patterns(kind: RuleKind, arguments: list[str] | None) -> list[str]:
    if kind == "forbid" and any(map(values.quoted_list, arguments or ())):
        raise MalformedError(
            "--forbid has a list, which could be several patterns or one piece of code",
            "Repeat the flag for each, or put `word:` before the code",
        )
    patterns = listed(arguments)
    if any(not pattern.strip() for pattern in patterns):
        raise MalformedError(f"{kind} has an empty pattern", "Say what the rule is about")
    return patterns


def _rule_path(repo: Repo, typed: str) -> str:
    """Make a path relative to the root if it exists from here. Any other stays as typed."""
    if not os.path.lexists(os.path.join(repo.cwd, typed)) and not os.path.isabs(typed):
        return typed
    is_rooted = typed.startswith("/") and os.path.lexists(repo.path(typed.lstrip("/")))
    return typed if is_rooted else repo.relative(typed)


def listed(arguments: list[str] | None, *, decode: bool = True) -> list[str]:
    """Read a repeatable option, to which a program may have passed a whole list as JSON."""
    items = []
    for text in map(typed_text if decode else str, arguments or ()):
        as_list = values.quoted_list(text)
        items += [text] if as_list is None else as_list
    return items


def body(args: Namespace) -> str | None:
    if args.message is None:
        return None
    return "\n\n".join(read_stdin() if text == "-" else typed_text(text) for text in args.message)


def typed_text(argument: str) -> str:
    return _decoded(os.fsencode(argument), "an argument")


def _decoded(data: bytes, subject: str) -> str:
    try:
        text = files.decode(data)
        encoding.exactly(data)
    except MalformedError as error:
        raise error.about(subject) from None
    return text


def read_stdin() -> str:
    return _decoded(sys.stdin.buffer.read(FILE_BYTES + 1), "standard input")


def announce(verb: str, saved: edit.Saved, args: Namespace, console: Console) -> None:
    """Say that a lesson was saved, with its warnings."""
    lesson = saved.lesson
    Console(sys.stderr).show(view.warnings(lesson.warnings))
    options.warn(saved.notices)
    if args.json:
        console.json(view.saved_json(lesson, saved.path))
    else:
        console.say(f"{verb} ", Styled(lesson.id, YELLOW), f"  {saved.path}")


def feedback_options(parser: ArgumentParser) -> None:
    options.id_argument(parser)
    add = parser.add_argument
    add("-m", "--note", "--reason", default="", help="what happened")
    options.agent_option(parser)
    add("--session", default="", metavar="ID", help="that agent's session")
    options.change_flags(parser)


def feedback_event(library: Library, entry: Entry, args: Namespace, *, helped: bool) -> Event:
    agent = args.agent or os.environ.get("REFLECTION_AGENT") or ("unknown" if args.session else "")
    return feedback.event_for(
        library.repo, entry, helped=helped, note=args.note, agent=agent, session=args.session
    )


def give_feedback(library: Library, entry: Entry, args: Namespace, event: Event) -> GivenFeedback:
    earlier = [other for other in library.events if other.subject.lower() == entry.key]
    confidence = feedback_from(entry.stated_confidence, [*earlier, event]).confidence
    path = None if args.dry_run else feedback.record_event(library.repo, event)
    return GivenFeedback(entry.id, entry.path, path, confidence)
