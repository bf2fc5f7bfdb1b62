"""What the rules would have stopped, in past commits and past conversations."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from reflectgit.base.progress import Progress, quietly
from reflectgit.clients.transcripts import Transcript, held_in
from reflectgit.git import history, revisions, worktree
from reflectgit.git.repo import Repo
from reflectgit.git.revisions import CommitRange
from reflectgit.lesson.entry import Entry
from reflectgit.rules import calls, changes
from reflectgit.rules.effects import Activity, Effects
from reflectgit.rules.model import Guard, Violation
from reflectgit.rules.query import guard_of
from reflectgit.rules.rule_book import RuleBook
from reflectgit.rules.scope import Scope
from reflectgit.store import files
from reflectgit.store.places import is_within

RECENT_COMMITS = 200
_RECENT_CONVERSATIONS = 100


class Past(NamedTuple):
    """What to look through."""

    commits: Sequence[str]  # as arguments of `git log`
    transcripts: Sequence[str]


class Match(NamedTuple):
    violation: Violation
    command: str = ""  # the whole call
    commit: str = ""
    transcript: str = ""


class Backtest(NamedTuple):
    guards: list[Guard]
    matches: list[Match]
    commits: int
    conversations: int

    def of(self, id_: str) -> list[Match]:
        return [match for match in self.matches if match.violation.id == id_]


def guards_of(entries: Iterable[Entry]) -> list[Guard]:
    """Make guards of lessons whether or not they are in force, as a draft may not be."""
    guards = (guard_of(entry) for entry in entries if entry.has_rules)
    return [guard for guard in guards if guard.lesson.rules]


def chosen_past(
    repo: Repo, revision_range: str, transcripts: Sequence[str], known: Iterable[str] = ()
) -> Past:
    """Take what was named, or else the recent commits and conversations, with those `known` to us."""
    if revision_range or transcripts:
        return Past(
            revisions.selection(repo, revision_range) if revision_range else (), transcripts
        )
    found = {os.path.realpath(file) for file in (*known, *held_in(worktree.roots(repo)))}
    newest = sorted(filter(os.path.isfile, found), key=files.modified, reverse=True)
    commits = (f"--max-count={RECENT_COMMITS}", repo.head) if repo.head else ()
    return Past(commits, newest[:_RECENT_CONVERSATIONS])


def run(repo: Repo, guards: list[Guard], past: Past, progress: Progress = quietly) -> Backtest:
    matches, commits, scope = [], 0, Scope(repo)
    if past.commits and any(guard.lesson.forbid or guard.lesson.require_change for guard in guards):
        listed = history.changes(repo, "--no-merges", *past.commits, "--", lines=False)
        shallow = revisions.shallow_commits(repo)  # these would seem to add every file
        for commit, changed in progress("Reading commits", listed):
            if commit.id not in shallow:
                commits += 1
                base = commit.parents[0] if commit.parents else repo.empty_tree
                found = changes.violations(
                    repo, guards, changed, scope, CommitRange(base, commit.id, "")
                )
                matches += [Match(each, commit=commit.id) for each in found if not each.waived]
    for file in progress("Reading conversations", past.transcripts if guards else ()):
        matches += _in_conversation(repo, guards, Transcript(file))
    return Backtest(guards, matches, commits, len(past.transcripts))


def _in_conversation(repo: Repo, guards: list[Guard], transcript: Transcript) -> Iterator[Match]:
    book, activity = RuleBook.of(guards), Activity()
    cwd = transcript.cwd or repo.root
    # It may have been held in another work tree, or on another machine.
    root = max(
        (each for each in worktree.roots(repo) if is_within(cwd, [each])), key=len, default=cwd
    )
    for call in transcript.calls():
        effects = Effects(call, cwd, root)
        for violation in calls.violations(repo, book, effects, activity, is_past=True):
            if not violation.waived:
                yield Match(violation, call.command, transcript=transcript.file)
        calls.note_result(book, effects, activity)
    for violation in calls.owed_at_stop(repo, book, activity, is_past=True):
        yield Match(violation, transcript=transcript.file)
