"""Proposals and lint."""

from collections.abc import Iterator, Sequence

from reflectgit.base.console import DIM, YELLOW, Line, Styled
from reflectgit.base.text import clip, plural
from reflectgit.learning.curation.lint import Remark
from reflectgit.learning.curation.proposals import Curation, Proposal
from reflectgit.learning.view import joined, section

_SHOWN_REMARKS = 10
_SHOWN_UNCONFIRMED = 5


def curation_lines(curation: Curation, remarks: Sequence[Remark], every: bool) -> Iterator[Line]:
    unconfirmed = [p for p in curation.proposals if p.kind == "expired"]
    proposals = [p for p in curation.proposals if p.kind != "expired"]
    lapses = (line for p in curation.attention if p.advice for line in _with_advice(p))
    protected = (_described(p) for p in curation.attention if not p.advice)
    yield from joined(
        section("Not stopping the mistake", lapses),
        section("Proposals", map(proposal_row, proposals)),
        section("Protected, but in need of a look", protected),
        section(
            "Unconfirmed, with no sign of use. `--all` leaves these",
            map(_described, unconfirmed),
            None if every else _SHOWN_UNCONFIRMED,
        ),
        section("Lint", remark_rows(remarks), _SHOWN_REMARKS),
    )
    if curation.proposals:
        yield ""
        yield "Pick with `git reflect curate apply ID...`, `--kind KIND` or `--all`. `confirm ID` keeps one."
    elif not curation.attention and not remarks:
        first_use = "No lessons yet, so nothing to curate."
        yield "Nothing to curate." if curation.stats else first_use
    if unconfirmed and not curation.stages:
        uncounted = "This clone has not counted any use yet, so it cannot tell what is unused."
        yield [Styled(uncounted, DIM)]


def proposal_row(proposal: Proposal) -> Line:
    return f"{proposal.action:<7}", *_described(proposal)


def remark_rows(remarks: Sequence[Remark]) -> Iterator[Line]:
    """A row for each remark. Missing links are many and mended by one command, so they share one."""
    yield from (f"{each.path}: {each.message}" for each in remarks if each.kind != "unlinked")
    if unlinked := sum(remark.kind == "unlinked" for remark in remarks):
        pairs = plural(unlinked, "pair of lessons shares", "pairs of lessons share")
        yield f"{pairs} an entity but no link. `git reflect curate link` writes the links."


def _with_advice(proposal: Proposal) -> Iterator[Line]:
    yield _described(proposal)
    yield f"  {proposal.advice}."


def _described(proposal: Proposal) -> list[str | Styled]:
    title, reason = f"  {clip(proposal.title, 70)}", f"  ({proposal.reason})"
    return [Styled(proposal.id, YELLOW), title, Styled(reason, DIM)]
