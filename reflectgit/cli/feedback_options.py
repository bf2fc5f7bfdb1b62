"""The options that `confirm` and `dispute` share."""

import os
from argparse import ArgumentParser, Namespace
from typing import NamedTuple

from reflectgit.authoring import feedback
from reflectgit.base.console import YELLOW, Line, Styled
from reflectgit.cli import options
from reflectgit.lesson.confidence import feedback_from
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.library import Library
from reflectgit.lesson.model import Confidence
from reflectgit.store.events import Event


class Given(NamedTuple):
    id: str
    path: str
    event: str | None
    confidence: Confidence

    def line(self, verb: str) -> Line:
        return f"{verb} ", Styled(self.id, YELLOW), f", now {self.confidence}"


def configure(parser: ArgumentParser) -> None:
    options.id_argument(parser)
    add = parser.add_argument
    add("-m", "--note", "--reason", default="", help="what happened")
    add("--agent", metavar="NAME", help="this is an agent's word, not a person's")
    add("--session", default="", metavar="ID", help="that agent's session")
    options.dry_run_flag(parser)
    options.json_flag(parser)


def event_of(library: Library, entry: Entry, args: Namespace, *, helped: bool) -> Event:
    agent = args.agent or os.environ.get("REFLECTION_AGENT") or ("unknown" if args.session else "")
    return feedback.event_for(
        library.repo, entry, helped=helped, note=args.note, agent=agent, session=args.session
    )


def give(library: Library, entry: Entry, args: Namespace, event: Event) -> Given:
    earlier = [other for other in library.events if other.subject.lower() == entry.key]
    confidence = feedback_from(entry.stated_confidence, [*earlier, event]).confidence
    path = None if args.dry_run else feedback.record_event(library.repo, event)
    return Given(entry.id, entry.path, path, confidence)
