"""A review for a terminal, a comment or GitHub's annotations. Lesson text stays text in each."""

from collections.abc import Iterator

from reflectgit.base.console import BOLD, DIM, RED, YELLOW, Line, Styled, printable
from reflectgit.base.markdown_text import markdown_text
from reflectgit.base.text import clip
from reflectgit.reviewing.report import Review
from reflectgit.reviewing.sections import Level, ReviewItem, Section, sections
from reflectgit.risks.view import verdict

MARKER = "<!-- reflectgit -->"
_COMMENT_BYTES = 60_000  # GitHub takes 65,536 characters
_ITEMS = 30
_NOTES = 8
_CHARS = 400
_STYLES: dict[Level | None, str] = {"error": RED, "warning": YELLOW}


def text(review: Review) -> Iterator[Line]:
    """Render plain lines. Items start with a dash, so that no CI runner takes one for a command."""
    yield (
        "Risk: ",
        *verdict(review.risk._replace(reason=_inert(review.risk.reason)), review.acknowledged),
    )
    yield f"Likelihood of a bug: {review.likelihood.value:.2f} ({_inert(review.likelihood.reason)})"
    for section in sections(review):
        style = _STYLES.get(section.level, BOLD)
        yield from ("", [Styled(section.title, style)])
        for item in section.items[:_ITEMS]:
            yield "  - ", Styled(_inert(item.label), YELLOW), f"  {_inert(item.text)}"
            for note in item.notes[:_NOTES]:
                yield "      ", Styled(f"· {_inert(note.text)}", YELLOW if note.is_warning else DIM)
        yield from (f"  {line}" for line in _footer(section, _ITEMS))
    for failure in review.failures:
        yield from ("", (Styled("Fails the check: ", RED), failure))


def markdown(review: Review) -> str:
    """Render one comment. With too much to say, every section lists fewer items."""
    for items in (_ITEMS, 10, 3, 1):
        page = "\n".join(_markdown_lines(review, items)) + "\n"
        if len(page.encode()) <= _COMMENT_BYTES:
            return page
    return "\n".join(_markdown_lines(review, 0)) + "\n"


def annotations(review: Review) -> Iterator[str]:
    if review.risk.needs_review:
        level: Level = "error" if review.gated and not review.acknowledged else "warning"
        yield _command(level, "Needs review", ReviewItem("", review.risk.reason))
    for section in sections(review):
        for item in section.items[:_ITEMS]:
            if section.level:
                yield _command(section.level, section.title, item)
            elif any(note.is_warning for note in item.notes):
                yield _command("warning", section.title, item)
            elif item.notes and not item.path:
                yield _command("notice", section.title, item)


def _markdown_lines(review: Review, items: int) -> Iterator[str]:
    risk = review.risk
    verdict = "needs review" if risk.needs_review else "below the review floor"
    verdict += ", acknowledged" if risk.needs_review and review.acknowledged else ""
    yield from (MARKER, f"## Risk: {verdict}", "")
    yield f"- **Floor {risk.score:.2f} ({risk.surface})**: {markdown_text(risk.reason)}"
    likely = review.likelihood
    yield f"- **Likelihood of a bug {likely.value:.2f}**: {markdown_text(likely.reason)}"
    yield from (f"- **Fails the check**: {failure}" for failure in review.failures)
    for section in sections(review):
        yield from ("", f"### {section.title} ({len(section.items):,})", "")
        for item in section.items[:items]:
            yield f"- **{markdown_text(item.label)}** {markdown_text(item.text)}"
            yield from (f"  - {markdown_text(note.text)}" for note in item.notes[:_NOTES])
        for line in _footer(section, items):
            yield from ("", line)


def _footer(section: Section, shown: int) -> Iterator[str]:
    if more := section.items[shown:]:
        yield f"And {len(more):,} more: `git reflect review --json` lists them all."
    if section.advice:
        yield section.advice


def _command(level: Level, title: str, item: ReviewItem) -> str:
    def data(value: str) -> str:
        return printable(_inert(value)).replace("%", "%25")

    def option(value: str) -> str:
        return data(value).replace(":", "%3A").replace(",", "%2C")

    where = f"file={option(item.path)},line={item.line}," if item.path else ""
    notes = (note.text for note in item.notes[:_NOTES])
    message = "%0A".join(map(data, (f"{item.label} {item.text}".strip(), *notes)))
    return f"::{level} {where}title={option(title)}::{message.replace('::', ':%3A')}"


def _inert(untrusted: str) -> str:
    """Clip a text and break up any `##[command]`, which runners obey anywhere in a line."""
    return clip(untrusted, _CHARS).replace("##[", "## [").replace("##vso[", "## vso[")
