"""The pre-commit hook: judge the staged change, then stage its record and the outbox.

Only the gate, a credential or an emptied index makes it refuse. Each step can fail alone.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING

from reflectgit.base import NotIndexedError, Problem, clip, limits, one_line, plural
from reflectgit.base.console import DIM, RED, YELLOW, Console, Styled
from reflectgit.base.layout import EVENTS, LESSONS, REFLECTIONS, STORE, in_store
from reflectgit.commit import staging
from reflectgit.git import FileChange, Repo, diff, objects, revisions, worktree
from reflectgit.lesson.catalog import Catalog
from reflectgit.lesson.entry import Entry, Parser
from reflectgit.lesson.library import Library
from reflectgit.lesson.view import problems, warnings
from reflectgit.records import pending, record_files, self_report
from reflectgit.records.model import Record
from reflectgit.risks import gate
from reflectgit.risks.model import Blobs, blobs_of, fingerprint
from reflectgit.rules.rule_book import RuleBook, unpaused
from reflectgit.store import config, counts, credential_scan, files, outbox
from reflectgit.store.hook_runtime import PREFIX, contained, reminder_of_drafts, start_in_background

if TYPE_CHECKING:
    from reflectgit.rules.model import Violation

_REPLAYS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "SQUASH_MSG")
_SHOWN_VIOLATIONS = 10
_TITLE_CHARS = 160
_MOST_ANCESTORS = 12  # hook managers put a few processes between git and us
_TAKE_TEXT = ("--message", "--file", "--trailer", "--author")


class _Attempt:
    """What every step knows about one attempt to commit."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.config = config.load(repo)
        self.risk_settings = config.risk_settings(repo, self.config.settings)
        self.changes = diff.staged(repo)
        self.merging = repo.has_state("MERGE_HEAD")
        self.replaying = repo.has_state(*_REPLAYS)
        self.gated = self.risk_settings.gate == "block" and not self.merging
        risk = gate.judge(repo, self.changes, self.risk_settings)
        self.verdict = gate.Verdict(risk, self.changes, gate.is_acknowledged(repo, self.changes))
        # The commit can take no more files in `pre-commit run` or `git commit PATH`.
        index_file = os.path.basename(repo.env.get("GIT_INDEX_FILE", ""))
        self.may_stage = bool(index_file) and not index_file.startswith("next-index-")

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.repo)

    @cached_property
    def amended(self) -> revisions.Commit | None:
        """The commit that this one will replace, unless that is a merge."""
        head = revisions.read_commit(self.repo, self.repo.head) if _is_amend(self.repo) else None
        return head if head and len(head.parents) < 2 else None

    @cached_property
    def whole(self) -> list[FileChange]:
        """All that the commit will change, with what the amended one did."""
        if not self.amended:
            return self.changes
        return diff.staged(self.repo, (self.amended.parents or [self.repo.empty_tree])[0])


def allows(repo: Repo, console: Console) -> bool:
    """Decide whether the commit may go on and, if so, add to it what it should carry."""
    attempt = _Attempt(repo)
    step = partial(contained, repo, "pre-commit", console)
    refusals: list[str] = []
    broken: list[str] = []  # the ids of the team's lessons whose rules the change breaks
    with step():
        withdrawn = staging.finish_last_attempt(repo, attempt.changes) if attempt.may_stage else []
        if attempt.may_stage and not attempt.replaying:
            new = [c.path for c in attempt.changes if c.status == "A" and c.path not in withdrawn]
            withdrawn += staging.withdraw_undone(repo, new)
        attempt.changes = [change for change in attempt.changes if change.path not in withdrawn]
        if withdrawn and not (attempt.changes or attempt.merging or _is_amend(repo)):
            refusals.append("nothing to commit: only an aborted attempt's record was staged")
    with step():
        refusals += map(str, _credentials(attempt))
    with step():
        _show_verdict(attempt, console)
        if violations := _violations(attempt):
            if attempt.gated and any(violation.fails_change for violation in violations):
                refusals.append(
                    "this change breaks a rule. Mend it, or if the rule is wrong here, see "
                    "`git reflect guard -h`"
                )
            _show_violations(violations, console)
            if broken := sorted({each.id for each in violations if each.guard.origin == "repo"}):
                change_id = fingerprint(blobs_of(attempt.changes))
                counts.add_violations(repo, broken, change_id, attempt.verdict.risk.surface)
    with step():
        console.show(problems(_damaged_rules(repo, attempt.changes), PREFIX))
    with step():
        _show_lessons(attempt, console, skip=broken)
    if attempt.gated and not attempt.verdict.passes:
        refusals.append(
            "this change needs review. Look it over, run `git reflect risk --ack` with exactly "
            "this change staged, and commit again"
        )
    if refusals:
        console.show((PREFIX, Styled("refused: ", RED), refusal) for refusal in refusals)
        return False
    with step():
        if attempt.may_stage and attempt.changes and attempt.config.exists:
            _stage(attempt, broken, console)
    return True


def _credentials(attempt: _Attempt) -> list[Problem]:
    repo = attempt.repo
    changes = [change for change in attempt.changes if in_store(change.path)]
    if attempt.merging and changes:  # what the other side committed is not typed here
        theirs = objects.files_in(repo, "MERGE_HEAD", STORE)
        changes = [change for change in changes if theirs.get(change.path) != change.blob]
    noted = [item.target for item in _items_to_stage(attempt)]
    return credential_scan.in_changes(repo, changes) + credential_scan.in_files(repo, noted)


def _show_verdict(attempt: _Attempt, console: Console) -> None:
    console.show(problems(attempt.config.problems, PREFIX))
    risk, verbose = attempt.verdict.risk, attempt.config.settings.hooks.verbose
    if blobs_of(attempt.changes) and (risk.needs_review or verbose):
        console.say(PREFIX, *gate.verdict_line(risk, attempt.verdict.acknowledged))


def _violations(attempt: _Attempt) -> list["Violation"]:
    """Find the rules that the staged change breaks. HEAD's hold, whatever was edited since."""
    if not blobs_of(attempt.changes):
        return []
    repo, book = attempt.repo, RuleBook.in_force(attempt.catalog)
    if attempt.merging or not book.has("forbid", "require_change"):
        return []
    from reflectgit.rules import changes
    from reflectgit.rules.model import Scope

    whole = attempt.whole if book.has("require_change") else attempt.changes
    found = changes.violations(repo, book.guards(), attempt.changes, Scope(repo), whole=whole)
    return unpaused(repo, found)


def _show_violations(violations: list["Violation"], console: Console) -> None:
    from reflectgit.rules.wording import what_matched

    for violation in sorted(violations, key=lambda each: not each.fails_change)[:_SHOWN_VIOLATIONS]:
        guard = violation.guard
        label = (
            Styled("guardrail: ", RED)
            if guard.origin == "repo"
            else Styled(f"{guard.store} rule: ", YELLOW)
        )
        console.say(PREFIX, label, what_matched(violation))
        title = clip(guard.lesson.title, _TITLE_CHARS)
        console.say("  ", Styled(violation.id, YELLOW), f"  {title}")
    if rest := violations[_SHOWN_VIOLATIONS:]:
        console.say(PREFIX, f"and {plural(len(rest), 'more violation')}")


def _damaged_rules(repo: Repo, changes: list[FileChange]) -> list[Problem]:
    """Name each lesson of the change that cannot be read, or that loses a rule to a mistake."""
    parser = Parser(repo)
    changed = [c for c in changes if c.path.startswith(f"{LESSONS}/") and c.status in "MR"]
    _, had_rules, _ = parser.of_blobs({change.path: change.old_blob for change in changed})
    blobs = {change.path: change.blob for change in changed}
    added = {
        c.path: c.blob for c in changes if c.path.startswith(f"{LESSONS}/") and c.status == "A"
    }
    faulty = (entry for entry in parser.of_blobs(added)[1] if entry.summary.may_have_lost_rule)
    found = [problem for entry in faulty for problem in entry.problems]
    for old in (entry for entry in had_rules if entry.has_rules):
        new = Entry(parser, old.path, blobs[old.path], "repo", "repo")
        if new.summary.may_have_lost_rule:
            outcome = "Its rules hold as they were last committed whole, until it is mended"
            mistakes = new.problems
        elif (is_lost := set(old.lesson.rules) - set(new.lesson.rules)) or (
            dict(old.lesson.narrowing).keys() - dict(new.lesson.narrowing).keys()
        ):
            from reflectgit.lesson.lesson_file import likely_mistakes

            outcome = f"So this commit {'takes a rule away' if is_lost else 'widens a rule'}"
            text = files.decode(objects.read_blobs(repo, [new.blob], limits.FILE_BYTES)[new.blob])
            mistakes = likely_mistakes(new.path, text, new.lesson)
        else:
            continue
        found += [mistake._replace(message=f"{mistake.message}. {outcome}") for mistake in mistakes]
    return found


def _show_lessons(attempt: _Attempt, console: Console, skip: list[str]) -> None:
    """Print the lessons that fit the change. A merge brings no work of this person's."""
    if attempt.merging or not blobs_of(attempt.changes):
        return
    try:
        library = Library.of_work_tree(attempt.repo, wait_for_index=False, catalog=attempt.catalog)
    except NotIndexedError:  # advice can wait for the next commit
        start_in_background(attempt.repo, "index")
        return
    if not library.served:
        return
    from reflectgit.search.by_change import SHOWN_AT_COMMIT, advise_commit

    if fits := advise_commit(library, attempt.changes, skip):
        console.say(PREFIX, f"{plural(len(fits), 'lesson')} about this change")
    for fit in fits[:SHOWN_AT_COMMIT]:
        entry = fit.entry
        note = fit.path if entry.is_shared else f"{fit.path}; {entry.provenance}"
        title = clip(entry.lesson.title, _TITLE_CHARS)
        console.say("  ", Styled(entry.id, YELLOW), f"  {title}  ", Styled(f"({note})", DIM))
        console.show(warnings(entry.lesson.warnings, "    "))
    if more := fits[SHOWN_AT_COMMIT:]:
        console.say("  ", Styled(f"and {len(more):,} more: `git reflect recall --staged`", DIM))


def _stage(attempt: _Attempt, broken: list[str], console: Console) -> None:
    """Add the outbox and the change's record to the commit, and say what was added."""
    repo = attempt.repo
    attempt.config.require_known_format()
    if attempt.replaying:
        staging.write_journal(repo, staging.Journal(repo.head, replay=True))
        return
    items = staging.without_damaged(repo, _items_to_stage(attempt))
    # What was queued from the amended commit itself waits: its message may yet change.
    if amended := attempt.amended:
        items = [i for i in items if i.kind in ("note", "edit") or i.commit != amended.id]
    staging.back_up(repo, items)
    texts = staging.copies_of(repo, items)
    records = [late.record for late in pending.queued([i for i in items if i.kind == "record"])]
    journal = staging.Journal()
    if blobs := blobs_of(attempt.changes):
        covering = list(record_files.added_by(repo, attempt.changes).values())
        if adopted := _adopt_leftovers(repo, blobs):
            texts[adopted[0]] = None
            covering.append(adopted[1])
        record, journal = _record(attempt, covering, broken)
        if record and pending.is_wanted(attempt.config.settings.capture.records, record):
            path, data = record_files.as_file(record)
            if path not in {change.path for change in attempt.changes}:
                texts[path] = data
            replaced = tuple(old for old in journal.replaced if old != path)
            journal = journal._replace(record=path, replaced=replaced)
            records.append(record)
    if journal.record and worktree.ignored(repo, [journal.record]):
        texts.pop(journal.record, None)
        journal, records = staging.Journal(replaced=journal.replaced), []
    staging.stage(repo, texts, journal)
    if list(texts) == [journal.record] and not (amended or attempt.verdict.acknowledged):
        staging.mark_settled(repo, journal.record)
    _show_added(repo, items, records, console)
    if not repo.rebasing and (reminder := reminder_of_drafts(repo)):
        console.say(PREFIX, reminder)


def _show_added(
    repo: Repo, items: list[outbox.OutboxItem], records: list[Record], console: Console
) -> None:
    edits = [item.target for item in items if item.kind == "edit"]
    if lessons := [i for i in items if i.target.startswith(LESSONS) and i.target not in edits]:
        console.say(PREFIX, f"adding {plural(len(lessons), 'lesson')} to this commit")
        console.show(f"  {item.target}" for item in lessons[:_SHOWN_VIOLATIONS])
    if edits:
        what = edits[0] if len(edits) == 1 else plural(len(edits), "file")
        console.say(PREFIX, f"adding the changes to {what} to this commit")
    for record in records:
        if record.report:
            by = f" by {who}" if (who := self_report.author(record)) else ""
            console.say(PREFIX, f"adding a self-report{by}")
            console.show(self_report.report_lines(record, "  "))
            shown = " ".join(one_line(text) for _, text in self_report.statements(record.report))
            words = staging.words_in(repo, record_files.as_file(record)[0])
            console.show(f"  {text}" for text in words if text not in shown)
    for item in (item for item in items if item.target.startswith(EVENTS)):
        if words := staging.words_in(repo, item.target):
            console.say(PREFIX, f"adding a note: {'; '.join(words)}")


def _items_to_stage(attempt: _Attempt) -> list[outbox.OutboxItem]:
    if not (attempt.may_stage and attempt.changes) or attempt.replaying or attempt.repo.rebasing:
        return []
    staged = {change.path for change in attempt.changes}
    return [item for item in staging.items_for_commit(attempt.repo) if item.target not in staged]


def _record(
    attempt: _Attempt, covering: list[Record], broken: list[str]
) -> tuple[Record | None, staging.Journal]:
    """Describe the commit, unless the `covering` records do. The journal says what that replaces.

    An amended commit gets one record of all that it will hold, in place of those that it had.
    """
    repo, changes, verdict = attempt.repo, attempt.whole, attempt.verdict
    to_fold = [] if repo.rebasing else pending.pending_on(repo, blobs_of(attempt.changes))
    old: dict[str, Record] = {}
    if amended := attempt.amended:
        before = diff.of_commit(repo, amended.id)
        old = {
            path: record
            for path, record in record_files.added_by(repo, before).items()
            if record.source == "pre-commit" and record.touches(blobs_of(before))
        }
        late = [item for item in outbox.waiting(repo, "record") if item.commit == amended.id]
        to_fold = [*pending.queued(late), *to_fold]
        is_needed = bool(blobs_of(changes))
    else:
        is_news = bool(to_fold) or not pending.cover(covering, blobs_of(changes))
        is_needed = is_news and not (covering and repo.rebasing)
    folded = {queued.item.name: queued.digest for queued in to_fold}
    journal = staging.Journal(folded=folded, replaced=tuple(old))
    if not is_needed:
        return None, journal
    # An amend keeps the rules that the commit broke, and a review that still covers it.
    was_reviewed = verdict.passes and any(record.acknowledged for record in old.values())
    broke_before = (record.provenance.get("guardrails", ()) for record in old.values())
    record = pending.new_record(
        repo,
        changes,
        attempt.risk_settings,
        "pre-commit",
        risk=verdict.risk if changes == verdict.changes else None,
        acknowledged=verdict.acknowledged or was_reviewed,
        guardrails=sorted(set(broken).union(*broke_before)),
    )
    return pending.fold(record, [*old.values(), *(queued.record for queued in to_fold)]), journal


def _adopt_leftovers(repo: Repo, blobs: Blobs) -> tuple[str, Record] | None:
    """Deal with the untracked records that `reset --mixed` leaves.

    One that describes this very change is staged again. One about part of it is replaced by
    the new record, which inherits its self-report.
    """
    adopted = None
    for path in filter(record_files.is_record, worktree.untracked(repo, REFLECTIONS)):
        file = repo.path(path)
        record = None if os.path.islink(file) else record_files.read(file)
        if record is None or not record.touches(blobs):
            continue
        if adopted is None and record.is_exactly(blobs):
            adopted = path, record
        elif staging.own_record(repo, path):
            staging.replace_record(repo, path, record)
    return adopted


def _is_amend(repo: Repo) -> bool:
    """Git does not tell a hook, so this reads the command line of the `git commit` above it."""
    if not repo.head or os.name == "nt":  # which shows no process's command line
        return False
    for words in _from_proc() if os.path.isdir("/proc/self") else _from_ps(repo):
        if words and os.path.basename(words[0]) == "git" and "commit" in words:
            return asks_to_amend(words[words.index("commit") + 1 :])
    return False


def asks_to_amend(arguments: Sequence[str]) -> bool:
    """Read the arguments of `git commit`, which may shorten an option or quote one in a message."""
    amend, words = False, iter(arguments)
    for word in words:
        is_short = word.startswith("-") and word[1:].isalpha()
        if word == "--":
            break
        if word in _TAKE_TEXT or (is_short and word.find("m") == len(word) - 1):
            next(words, None)
        elif word.startswith(("--am", "--no-am")):
            amend = word.startswith("--am")
    return amend


def _from_proc() -> Iterator[list[str]]:
    process = os.getppid()
    with suppress(OSError):
        for _ in range(_MOST_ANCESTORS):
            with open(f"/proc/{process}/cmdline", "rb") as file:
                yield os.fsdecode(file.read()).split("\0")
            with open(f"/proc/{process}/stat", "rb") as file:
                process = int(file.read().rpartition(b")")[2].split()[1])


def _from_ps(repo: Repo) -> Iterator[list[str]]:
    """Ask `ps`, which is slow and loses quotes, but only if the commit keeps HEAD's author date."""
    date = f"@{revisions.read_commit(repo, repo.head).time} "
    if not repo.env.get("GIT_AUTHOR_DATE", "").startswith(date):
        return
    import subprocess

    process = str(os.getppid())
    with suppress(OSError, ValueError):
        for _ in range(_MOST_ANCESTORS):
            asked = ("/bin/ps", "-ww", "-o", "ppid=", "-o", "args=", "-p", process)
            process, *words = os.fsdecode(subprocess.run(asked, capture_output=True).stdout).split()
            yield words
