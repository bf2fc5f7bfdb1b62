"""Curation, lint and goals."""

from collections.abc import Iterator, Sequence

from reflectgit.base.console import DIM, YELLOW, Line, Styled
from reflectgit.base.text import clip
from reflectgit.learning.curation.lint_rules import Remark
from reflectgit.learning.curation.proposals import Curation, Proposal
from reflectgit.learning.patterns.goals import Groomed
from reflectgit.learning.view import joined, section

_SHOWN_REMARKS = 20


def curation(found: Curation, remarks: Sequence[Remark]) -> Iterator[Line]:
    yield from joined(
        section("Proposals", map(proposal, found.proposals)),
        section("Protected, but in need of a look", (_described(each) for each in found.attention)),
        section("Lint", map(remark, remarks), _SHOWN_REMARKS),
    )
    if found.proposals:
        yield from (
            "",
            "Pick with `git reflect curate apply ID...`, `--kind KIND` or `--all`. `confirm ID` keeps one.",
        )
    elif not found.attention and not remarks:
        yield (
            "Nothing to curate."
            if found.vitals
            else "No lessons yet. Curation starts once some are a week old."
        )
    if any(each.kind == "unlinked" for each in remarks):
        yield "`git reflect curate link` writes the missing cross-references."
    if found.vitals and not found.stages:
        yield [
            Styled("This clone has not counted any use yet, so it cannot tell what is unused.", DIM)
        ]


def proposal(found: Proposal) -> Line:
    return f"{found.action:<7}", *_described(found)


def remark(found: Remark) -> Line:
    return f"{found.path}: {found.message}"


def goal(found: Groomed) -> Iterator[Line]:
    state = f"  ({found.goal.status}{': ' + found.goal.reason if found.goal.reason else ''})"
    yield Styled(found.goal.id, YELLOW), f"  {found.goal.title}", Styled(state, DIM)
    if found.evidence:
        yield [Styled(f"  opened {found.opened[:10]}: {found.evidence}", DIM)]
    if found.suggestion:
        yield f"  stalled, and {found.because}: `git reflect goals {found.suggestion} {found.goal.id}`?"


def _described(found: Proposal) -> list[str | Styled]:
    return [
        Styled(found.id, YELLOW),
        f"  {clip(found.title, 70)}",
        Styled(f"  ({found.reason})", DIM),
    ]
