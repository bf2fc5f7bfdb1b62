"""Show one lesson whole, with the state of its anchors and the lessons related to it."""

import time
from argparse import ArgumentParser, Namespace

from reflectgit.anchors.locator import Locator
from reflectgit.base.console import BOLD, DIM, YELLOW, Console, Styled
from reflectgit.base.text import plural
from reflectgit.cli import options
from reflectgit.lesson import entities
from reflectgit.lesson import view as lessons
from reflectgit.search.recall import related


def configure(parser: ArgumentParser) -> None:
    options.id_argument(parser)
    options.branch_option(parser)
    options.json_flag(parser)


def run(args: Namespace, console: Console) -> None:
    library = options.open_library(args, warn_of_problems=False)
    entry = library.with_effective_confidence(library.find(args.id))
    links, standing = related(library, entry), library.feedback(entry)
    options.warn(entry.problems)
    lesson, status = entry.lesson, library.status(entry)
    newer = library.superseded.get(entry.key)
    with Locator(library) as locator:
        anchors = locator.of(entry)
    if args.json:
        console.json(
            {
                **lessons.to_json(entry, anchors),
                "status": status,
                "reason": lesson.reason or None,
                "source": lesson.source or None,
                "supersedes": list(lesson.supersedes),
                "superseded_by": newer,
                "forbid": list(lesson.forbid),
                "helped": standing.helped,
                "disputed": standing.disputed,
                "entities": [
                    {"name": n, "type": kind or None}
                    for n, kind in entities.of_lesson(lesson).items()
                ],
                "relations": [
                    dict(zip(("source", "type", "target"), r, strict=True))
                    for r in lesson.relations
                ],
                "related": [
                    {"id": e.id, "title": e.lesson.title, "via": via} for e, via, _ in links
                ],
            }
        )
    else:
        described = f"{status} by {newer}" if status == "superseded" else status
        console.show(lessons.whole(entry, described, anchors, time.time()))
        if standing.helped or standing.disputed:
            console.show(
                [
                    "",
                    f"Confirmed {plural(standing.helped, 'time')}, disputed {standing.disputed:,}.",
                ]
            )
        console.show(["", [Styled("Related", BOLD)]] if links else [])
        console.show(
            ("  ", Styled(e.id, YELLOW), f"  {e.lesson.title}", Styled(f"  ({via})", DIM))
            for e, via, _ in links
        )
