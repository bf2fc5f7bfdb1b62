"""Before a commit: judge the staged change, then stage its record and the outbox."""

import os
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from reflectgit.base.console import DIM, RED, YELLOW, Console, Styled
from reflectgit.base.errors import NotIndexedError, Problem
from reflectgit.base.layout import LESSONS, REFLECTIONS, STORE, in_store
from reflectgit.base.text import clip, plural
from reflectgit.commit import staging
from reflectgit.commit.amending import is_amend
from reflectgit.commit.staging import Journal
from reflectgit.git import diff, index, objects, revisions
from reflectgit.git.change import FileChange
from reflectgit.git.repo import Repo
from reflectgit.git.revisions import Commit
from reflectgit.lesson.catalog import Catalog
from reflectgit.lesson.library import Library
from reflectgit.lesson.view import problems, warnings
from reflectgit.records import coverage, pending, record_files
from reflectgit.records.model import UNKNOWN, Record
from reflectgit.records.pending import Queued
from reflectgit.records.self_report import author, report_lines
from reflectgit.risks import gate
from reflectgit.risks.gate import verdict_line
from reflectgit.risks.judge import judge
from reflectgit.risks.model import Blobs, blobs_of, fingerprint
from reflectgit.rules.rule_book import RuleBook
from reflectgit.store import config, counts, credential_scan, files, hook_runtime, outbox
from reflectgit.store.hook_runtime import PREFIX, contained
from reflectgit.store.settings import Settings

if TYPE_CHECKING:
    from reflectgit.rules.model import Violation

_SHOWN_VIOLATIONS = 10
_TITLE_CHARS = 160
_WHERE = "pre-commit"


def allows(repo: Repo, console: Console) -> bool:
    attempt = Attempt(repo)
    refusals = []
    with contained(repo, _WHERE, console):
        if attempt.withdraw():
            refusals.append("nothing to commit: only an aborted attempt's record was staged")
    with contained(repo, _WHERE, console):
        refusals += map(str, attempt.credentials())
    with contained(repo, _WHERE, console):
        if _judge(attempt, console) and attempt.gated:
            refusals.append(
                "this change breaks a rule. Mend it, or if the rule is wrong here, see "
                "`git reflect guard -h`"
            )
    with contained(repo, _WHERE, console):
        if any(change.path.startswith(LESSONS) for change in attempt.changes):
            from reflectgit.commit.store_changes import damaged_rules

            console.show(problems(damaged_rules(repo, attempt.changes), PREFIX))
    with contained(repo, _WHERE, console):
        _advise(attempt, console)
    if attempt.gated and not attempt.verdict.passes:
        refusals.append(
            "this change needs review. Look it over, run `git reflect risk --ack` with exactly "
            "this change staged, and commit again"
        )
    if refusals:
        console.show((PREFIX, Styled("refused: ", RED), refusal) for refusal in refusals)
        return False
    with contained(repo, _WHERE, console):
        carried = attempt.stage()
        if carried.lessons:
            console.say(PREFIX, f"adding {plural(len(carried.lessons), 'lesson')} to this commit")
        if edits := carried.edits:
            what = edits[0] if len(edits) == 1 else plural(len(edits), "file")
            console.say(PREFIX, f"adding the changes to {what} to this commit")
        for record in carried.reports:
            by = f" by {who}" if (who := author(record)) else ""
            console.say(PREFIX, f"adding a self-report{by}")
            console.show(report_lines(record, "  "))
    return True


def _judge(attempt: "Attempt", console: Console) -> bool:
    """Print the verdict and the broken rules. True if one of those can stop the commit."""
    console.show(problems(attempt.config.problems, PREFIX))
    if not blobs_of(attempt.changes):
        return False
    if attempt.verdict.risk.needs_review or attempt.settings.hooks.verbose:
        console.say(PREFIX, *verdict_line(attempt.verdict.risk, attempt.verdict.acknowledged))
    if not (violations := attempt.violations()):
        return False
    from reflectgit.rules.wording import what_matched

    for violation in sorted(violations, key=lambda each: not each.fails_change)[:_SHOWN_VIOLATIONS]:
        guard = violation.guard
        label = (
            Styled("guardrail: ", RED)
            if guard.origin == "repo"
            else Styled(f"{guard.store} rule: ", YELLOW)
        )
        console.say(PREFIX, label, what_matched(violation))
        console.say(
            "  ", Styled(violation.id, YELLOW), f"  {clip(guard.lesson.title, _TITLE_CHARS)}"
        )
    if rest := violations[_SHOWN_VIOLATIONS:]:
        console.say(PREFIX, f"and {plural(len(rest), 'more violation')}")
    return any(violation.fails_change for violation in violations)


def _advise(attempt: "Attempt", console: Console) -> None:
    """Print the lessons that fit the change. A merge brings no work of this person's."""
    if attempt.merging or not blobs_of(attempt.changes):
        return
    try:
        library = Library.of_work_tree(attempt.repo, wait_for_index=False, catalog=attempt.catalog)
    except NotIndexedError:  # advice can wait for the next commit
        hook_runtime.start_in_background(attempt.repo, "hook", "index")
        return
    if not library.served:
        return
    from reflectgit.commit.advice import SHOWN_LESSONS, for_commit

    fits = for_commit(library, attempt.changes, skip=attempt.fired)
    if fits:
        console.say(PREFIX, f"{plural(len(fits), 'lesson')} about this change")
    for fit in fits[:SHOWN_LESSONS]:
        entry = fit.entry
        note = fit.path if entry.is_shared else f"{fit.path}; {entry.provenance}"
        title = clip(entry.lesson.title, _TITLE_CHARS)
        console.say("  ", Styled(entry.id, YELLOW), f"  {title}  ", Styled(f"({note})", DIM))
        console.show(warnings(entry.lesson.warnings, "    "))
    if more := fits[SHOWN_LESSONS:]:
        console.say("  ", Styled(f"and {len(more):,} more: `git reflect recall --staged`", DIM))


_REPLAYS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "SQUASH_MSG")


class Carried(NamedTuple):
    lessons: list[str]
    edits: list[str]
    reports: list[Record]


class Attempt:
    """One attempt to commit. Its steps are separate, so that one can fail alone."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.config = config.load(repo)
        rules = config.risk_settings(repo, self.config.settings)
        self.settings: Settings = self.config.settings._replace(risk=rules)
        self.changes = diff.staged(repo)
        self.fired: list[str] = []  # the ids of the guardrails that it violates
        self.merging = repo.has_state("MERGE_HEAD")
        self.replaying = repo.has_state(*_REPLAYS)
        acknowledged = gate.is_acknowledged(repo, self.changes)
        self.verdict = gate.Verdict(judge(repo, self.changes, rules), self.changes, acknowledged)

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog(self.repo)

    @property
    def gated(self) -> bool:
        return self.settings.risk.gate == "block" and not self.merging

    @property
    def may_stage(self) -> bool:
        """Whether the commit can take more files: not in `pre-commit run` or `git commit PATH`."""
        index_file = os.path.basename(self.repo.env.get("GIT_INDEX_FILE", ""))
        return bool(index_file) and not index_file.startswith("next-index-")

    def withdraw(self) -> bool:
        """Take back what an aborted attempt staged. True if nothing else is left to commit."""
        withdrawn = staging.finish_last_attempt(self.repo, self.changes) if self.may_stage else []
        self.changes = [change for change in self.changes if change.path not in withdrawn]
        return bool(withdrawn) and not (self.changes or self.merging or is_amend(self.repo))

    def credentials(self) -> list[Problem]:
        changes = [change for change in self.changes if in_store(change.path)]
        if self.merging and changes:  # what the other side committed is not typed here
            theirs = objects.files_in(self.repo, "MERGE_HEAD", STORE)
            changes = [change for change in changes if theirs.get(change.path) != change.blob]
        problems = credential_scan.in_changes(self.repo, changes)
        noted = [item.target for item in self._items_to_stage()]
        return problems + credential_scan.in_files(self.repo, noted)

    def violations(self) -> list["Violation"]:
        """Find the rules that the staged change breaks. HEAD's hold, whatever was edited since."""
        book = RuleBook.in_force(self.catalog)
        if self.merging or not book.has("forbid", "require_change"):
            return []
        from reflectgit.rules import changes, pauses
        from reflectgit.rules.scope import Scope

        found = changes.violations(self.repo, book.guards(), self.changes, Scope(self.repo))
        broken = pauses.unpaused(self.repo, found)
        self.fired = sorted({each.id for each in broken if each.guard.origin == "repo"})
        if self.fired:
            change = fingerprint(blobs_of(self.changes))
            counts.add_violations(self.repo, self.fired, change, self.verdict.risk.surface)
        return broken

    def stage(self) -> Carried:
        repo = self.repo
        if not self.may_stage or not self.changes or not self.config.exists:
            return Carried([], [], [])
        self.config.require_known_format()
        if self.replaying:
            staging.write_journal(repo, Journal(repo.head, replay=True))
            return Carried([], [], [])

        items = staging.without_damaged(repo, self._items_to_stage())
        amended = self._amended()
        # What was queued from the amended commit itself waits: its message may yet change.
        if amended:
            items = [item for item in items if not _is_about(item, amended)]
        staging.back_up(repo, items)
        texts = staging.copies_of(repo, items)
        late = pending.queued([item for item in items if item.kind == "record"])
        carried = [queued.record for queued in late]
        journal = Journal()
        if blobs := blobs_of(self.changes):
            covering = list(record_files.added_by(repo, self.changes).values())
            if adopted := self._adopt_leftovers(blobs):
                texts[adopted[0]] = None
                covering.append(adopted[1])
            to_fold = [] if repo.rebasing else pending.pending_on(repo, blobs)
            if amended:
                record, journal = self._amended_record(amended, to_fold)
            else:
                record = self._record(covering, to_fold)
                journal = Journal(folded={queued.item.name: queued.digest for queued in to_fold})
            if record:
                text = record_files.render(record)
                path = record_files.path_for(record, text)
                if path not in {change.path for change in self.changes}:
                    texts[path] = text.encode()
                replaced = tuple(old for old in journal.replaced if old != path)
                journal = journal._replace(record=path, replaced=replaced)
                carried.append(record)
        staging.stage(repo, texts, journal)
        if list(texts) == [journal.record] and not (amended or self.verdict.acknowledged):
            staging.mark_settled(repo, journal.record)
        edits = [item.target for item in items if item.kind == "edit"]
        lessons = [item.target for item in items if item.target.startswith(LESSONS)]
        return Carried(
            [path for path in lessons if path not in edits],
            edits,
            [record for record in carried if record.report],
        )

    def _items_to_stage(self) -> list[outbox.OutboxItem]:
        if not (self.may_stage and self.changes) or self.replaying or self.repo.rebasing:
            return []
        staged = {change.path for change in self.changes}
        return [item for item in staging.items_for_commit(self.repo) if item.target not in staged]

    def _amended(self) -> Commit | None:
        """Return the commit that this one will replace, unless that is a merge."""
        head = revisions.read_commit(self.repo, self.repo.head) if is_amend(self.repo) else None
        return head if head and len(head.parents) < 2 else None

    def _amended_record(
        self, amended: Commit, to_fold: list[Queued]
    ) -> tuple[Record | None, Journal]:
        """Describe all that an amended commit will hold, in place of the records that it had."""
        repo = self.repo
        before = diff.of_commit(repo, amended.id)
        own = {
            path: record
            for path, record in record_files.added_by(repo, before).items()
            if record.provenance.get("source") == "pre-commit"
            and coverage.touches(record, blobs_of(before))
        }
        late = [item for item in outbox.waiting(repo, "record") if item.commit == amended.id]
        to_fold = [*pending.queued(late), *to_fold]
        folded = {queued.item.name: queued.digest for queued in to_fold}
        journal = Journal(folded=folded, replaced=tuple(own))
        changes = diff.staged(repo, amended.parents[0] if amended.parents else repo.empty_tree)
        if not blobs_of(changes):
            return None, journal
        earlier = [*own.values(), *(queued.record for queued in to_fold)]
        record = self._described(changes, earlier)
        for old in own.values():
            record = record and self._with_history(record, old)
        return record, journal

    def _with_history(self, record: Record, old: Record) -> Record:
        """Keep the guardrails that an amended commit broke, and a review that still covers it."""
        provenance = record.provenance.copy()
        if old.provenance.get("acknowledged") and self.verdict.passes:
            provenance["acknowledged"] = True
        if broken := {*old.provenance.get("guardrails", ()), *provenance.get("guardrails", ())}:
            provenance["guardrails"] = sorted(broken)
        return record._replace(provenance=provenance)

    def _record(self, covering: list[Record], to_fold: list[Queued]) -> Record | None:
        is_news = coverage.uncovered(blobs_of(self.changes), covering) or to_fold
        if not is_news or (covering and self.repo.rebasing):
            return None
        return self._described(self.changes, [queued.record for queued in to_fold])

    def _described(self, changes: list[FileChange], earlier: list[Record]) -> Record | None:
        record = pending.new_record(
            self.repo,
            changes,
            self.settings.risk,
            "pre-commit",
            risk=self.verdict.risk if changes == self.verdict.changes else None,
            acknowledged=self.verdict.acknowledged,
            guardrails=self.fired,
        )
        record = coverage.fold(record, earlier)
        return record if coverage.is_wanted(self.settings.capture.records, record) else None

    def _adopt_leftovers(self, blobs: Blobs) -> tuple[str, Record] | None:
        """Deal with the untracked records that `reset --mixed` leaves.

        One that describes this very change is staged again. One about part of it is replaced by
        the new record, which inherits its self-report.
        """
        adopted = None
        for path in filter(record_files.is_record, index.untracked(self.repo, REFLECTIONS)):
            file = self.repo.path(path)
            record = None if os.path.islink(file) else record_files.read(file)
            if record is None or not coverage.touches(record, blobs):
                continue
            if adopted is None and coverage.is_exactly(record, blobs):
                adopted = path, record
            elif record_files.path_for(record, files.read_text(file) or "") == path:
                if record.report or record.session_id != UNKNOWN:
                    pending.put_pending(self.repo, path, record)
                files.remove(file)
        return adopted


def _is_about(item: outbox.OutboxItem, commit: Commit) -> bool:
    return item.kind not in ("note", "edit") and item.commit == commit.id
