"""Proposals and lint."""

from collections.abc import Iterator, Sequence

from reflectgit.base.console import DIM, YELLOW, Line, Styled
from reflectgit.base.text import clip
from reflectgit.learning.curation.lint import Remark
from reflectgit.learning.curation.proposals import Curation, Proposal
from reflectgit.learning.view import joined, section

_SHOWN_REMARKS = 20


def curation_lines(curation: Curation, remarks: Sequence[Remark]) -> Iterator[Line]:
    yield from joined(
        section("Proposals", map(proposal_row, curation.proposals)),
        section("Protected, but in need of a look", map(_described, curation.attention)),
        section("Lint", map(remark_row, remarks), _SHOWN_REMARKS),
    )
    if curation.proposals:
        yield ""
        yield "Pick with `git reflect curate apply ID...`, `--kind KIND` or `--all`. `confirm ID` keeps one."
    elif not curation.attention and not remarks:
        first_use = "No lessons yet. Curation starts once some are a week old."
        yield "Nothing to curate." if curation.stats else first_use
    if any(remark.kind == "unlinked" for remark in remarks):
        yield "`git reflect curate link` writes the missing cross-references."
    if curation.stats and not curation.stages:
        uncounted = "This clone has not counted any use yet, so it cannot tell what is unused."
        yield [Styled(uncounted, DIM)]


def proposal_row(proposal: Proposal) -> Line:
    return f"{proposal.action:<7}", *_described(proposal)


def remark_row(remark: Remark) -> Line:
    return f"{remark.path}: {remark.message}"


def _described(proposal: Proposal) -> list[str | Styled]:
    title, reason = f"  {clip(proposal.title, 70)}", f"  ({proposal.reason})"
    return [Styled(proposal.id, YELLOW), title, Styled(reason, DIM)]
