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
_FEWER_ITEMS = (10, 3, 1, 0)  # in each section, until the comment fits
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
        for item in section.items[: section.most]:
            yield "  - ", Styled(_inert(item.label), YELLOW), f"  {_inert(item.text)}"
            for note in item.notes[:_NOTES]:
                yield "      ", Styled(f"· {_inert(note.text)}", YELLOW if note.is_warning else DIM)
        yield from (f"  {line}" for line in _footer(section, section.most))
    for failure in review.failures:
        yield from ("", (Styled("Fails the check: ", RED), failure))


def markdown(review: Review) -> str:
    """Render one comment, or nothing if there is nothing to say."""
    every = sections(review)
    has_news = any(section.weight != "background" for section in every)
    if not (has_news or review.risk.needs_review):
        return ""
    for most in _FEWER_ITEMS:
        if len((page := _page(review, every)).encode()) <= _COMMENT_BYTES:
            return page
        every = [section._replace(most=min(section.most, most)) for section in every]
    return _page(review, every)


def annotations(review: Review) -> Iterator[str]:
    if review.risk.needs_review:
        level: Level = "error" if review.gated and not review.acknowledged else "warning"
        yield _command(level, "Needs review", ReviewItem("", review.risk.reason))
    for section in sections(review):
        for item in section.items[: section.most]:
            if section.level:
                yield _command(section.level, section.title, item)
            elif item.has_warning:
                yield _command("warning", section.title, item)
            elif item.notes and not item.path:
                yield _command("notice", section.title, item)


def _page(review: Review, every: list[Section]) -> str:
    return "\n".join(_markdown_lines(review, every)) + "\n"


def _markdown_lines(review: Review, every: list[Section]) -> Iterator[str]:
    risk, likely = review.risk, review.likelihood
    yield MARKER
    if risk.needs_review:
        yield from (f"## Risk: needs review{', acknowledged' if review.acknowledged else ''}", "")
        surface, reason = map(markdown_text, (risk.surface, risk.reason))
        yield f"- **Floor {risk.score:.2f} ({surface})**: {reason}"
    yield from (f"- **Fails the check**: {failure}" for failure in review.failures)
    for section in every:
        if section.weight == "action":
            yield from _markdown_section(section)

    folded = [section for section in every if section.weight != "action"]
    news = [f"{s.title}: {len(s.items):,}" for s in folded if s.weight == "news"]
    lead = "More" if risk.needs_review else f"Risk: below the review floor ({risk.score:.2f})"
    yield from ("", f"<details><summary>{' · '.join((lead, *news))}</summary>", "")
    yield f"- **Likelihood of a bug {likely.value:.2f}**: {markdown_text(likely.reason)}"
    for section in folded:
        yield from _markdown_section(section)
    yield from ("", "</details>")


def _markdown_section(section: Section) -> Iterator[str]:
    yield from ("", f"### {section.title} ({len(section.items):,})", "")
    for item in section.items[: section.most]:
        yield f"- **{markdown_text(item.label)}** {markdown_text(item.text)}"
        yield from (f"  - {markdown_text(note.text)}" for note in item.notes[:_NOTES])
    for line in _footer(section, section.most):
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
