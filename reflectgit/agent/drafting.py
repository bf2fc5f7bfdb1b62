"""Draft the lessons that a person stated plainly, once each, whatever is known of them already."""

from collections.abc import Iterable, Iterator

from reflectgit.authoring import edit
from reflectgit.authoring.drafts import Drafter, redacted
from reflectgit.base import ids
from reflectgit.base.console import YELLOW, Line, Styled
from reflectgit.git.repo import Repo
from reflectgit.lesson import draft_files, lesson_file
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.model import UNSCOPED_KINDS, Lesson
from reflectgit.lesson.rule_syntax import in_words


def draft_all(
    repo: Repo, drafter: Drafter, lessons: Iterable[Lesson], source: str, *, dry_run: bool = False
) -> list[Lesson]:
    """Draft lessons, and return all that the drafter has saved. One that gains a rule counts too."""
    for lesson in lessons:
        if lesson.rules:
            _offer(repo, drafter, lesson._replace(source=source), dry_run)
        else:
            drafter.offer(lesson._replace(source=source))
    return drafter.saved


def source_of(client: str, session: str) -> str:
    """Name a conversation, as the `source` of a lesson that came from it."""
    return f"{client} session {session[:8]}"


def drafted_lines(lessons: Iterable[Lesson], *, dry_run: bool = False) -> Iterator[Line]:
    verb = "Would draft " if dry_run else "Drafted "
    for lesson in lessons:
        yield verb, Styled(lesson.id, YELLOW), f"  {lesson.title}"
        yield from (f"  rule: {in_words(rule, lesson)}" for rule in lesson.rules)


def _offer(repo: Repo, drafter: Drafter, lesson: Lesson, dry_run: bool) -> None:
    """Draft a lesson with rules, unless they hold already or the person has turned it down."""
    clean = redacted(lesson)
    if clean.rules != lesson.rules:  # a pattern held a credential, and could never match now
        drafter.offer(Lesson("", lesson.title, lesson.body, lesson.type, source=lesson.source))
        return
    lesson = clean._replace(id=ids.id_of_text(clean.title))
    served = drafter.library.served
    enforced = (entry.lesson for entry in served if _can_enforce(repo, entry, lesson))
    if _holds(lesson, [*enforced, *drafter.saved]):
        return
    key = draft_files.text_key(lesson.title)
    waiting = [entry for entry in drafter.library.entries if entry.summary.held]
    same = next(
        (e for e in (*served, *waiting) if draft_files.text_key(e.lesson.title) == key), None
    )
    if same and same.origin == "draft" and not (same.has_rules or same.summary.held):
        _give_rules(repo, drafter, same, lesson, dry_run)
        return
    if same:  # it is not ours to change, so its rules become a draft beside it
        lesson = lesson._replace(
            id=ids.id_of_text(f"rules of {lesson.title}"),
            body=f"{lesson.body}\n\nThis gives lesson {same.link} a rule.".strip(),
        )
    if not drafter.refusal(lesson.id) and not dry_run:
        draft_files.mark_own(repo, lesson.id)
    drafter.offer(lesson)


def _can_enforce(repo: Repo, entry: Entry, lesson: Lesson) -> bool:
    """Whether its rules could do the work of the lesson's. A stranger's cannot ask for a command."""
    if not entry.has_rules:
        return False
    is_own = entry.origin in ("repo", "user") or draft_files.is_own(repo, entry.id)
    return is_own or not lesson.require_command


def _holds(lesson: Lesson, known: list[Lesson]) -> bool:
    """Whether each of its rules is in force already, at least as widely."""
    scope = {str(anchor) for anchor in lesson.anchors}
    held = {
        rule
        for other in known
        for rule in other.rules
        if set(other.narrowing) <= set(lesson.narrowing)
        if rule.kind != "require_command" or other.before == lesson.before
        if rule.kind in UNSCOPED_KINDS
        or not other.anchors
        or (scope and scope <= {str(anchor) for anchor in other.anchors})
    }
    return held.issuperset(lesson.rules)


def _give_rules(repo: Repo, drafter: Drafter, draft: Entry, lesson: Lesson, dry_run: bool) -> None:
    anchors = lesson.anchors or draft.lesson.anchors
    narrowing = lesson.stated(("before", "enforce", "branch"))
    ruled = draft.lesson.with_rules(lesson.rules)._replace(anchors=anchors, **narrowing)
    if not dry_run:
        draft_files.mark_own(repo, draft.id)
        edit.update(repo, draft, lesson_file.changed_fields(draft.lesson, ruled))
    drafter.saved.append(ruled)
