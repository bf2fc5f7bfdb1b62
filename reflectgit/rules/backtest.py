"""What the rules would have stopped, in past commits and past conversations."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from reflectgit.base.console import DIM, YELLOW, Line, Styled
from reflectgit.base.json_text import Json
from reflectgit.base.progress import Progress, quietly
from reflectgit.base.text import clip, one_line, plural
from reflectgit.clients import conversations
from reflectgit.clients.transcripts import Transcript
from reflectgit.git import history, revisions, worktree
from reflectgit.git.repo import Repo
from reflectgit.git.revisions import CommitRange
from reflectgit.lesson.entry import Entry
from reflectgit.rules import calls, changes, required
from reflectgit.rules.effects import Activity, Effects
from reflectgit.rules.model import Guard, Violation
from reflectgit.rules.query import guard_of
from reflectgit.rules.rule_book import RuleBook
from reflectgit.rules.scope import Scope
from reflectgit.rules.wording import what_matched
from reflectgit.safety.credentials import without_credentials
from reflectgit.store.places import is_within

_RECENT_COMMITS = 200
_RECENT_CONVERSATIONS = 100
_OFTEN_SHARE = 0.1
_OFTEN_COMMITS = 3
_NOTHING_TO_TRY = "no past conversation to try it on"


class Past(NamedTuple):
    """What to look through."""

    commits: Sequence[str]  # as arguments of `git log`
    transcripts: Sequence[str]


class PastViolation(NamedTuple):
    violation: Violation
    command: str = ""  # the whole call
    commit: str = ""
    transcript: str = ""


class Backtest(NamedTuple):
    guards: list[Guard]
    matches: list[PastViolation]
    commits: int
    conversations: int

    def of(self, id_: str) -> list[PastViolation]:
        return [match for match in self.matches if match.violation.id == id_]


def guards_of(entries: Iterable[Entry]) -> list[Guard]:
    """Make guards of lessons whether or not they are in force, as a draft may not be."""
    guards = (guard_of(entry) for entry in entries if entry.has_rules)
    return [guard for guard in guards if guard.lesson.rules]


def chosen_past(repo: Repo, revision_range: str, transcripts: Sequence[str]) -> Past:
    """Take what was named, or else the recent commits and conversations."""
    if revision_range or transcripts:
        named = revisions.selection(repo, revision_range) if revision_range else ()
        return Past(named, transcripts)
    newest = conversations.transcripts(repo)
    commits = (f"--max-count={_RECENT_COMMITS}", repo.head) if repo.head else ()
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
                matches += [
                    PastViolation(each, commit=commit.id) for each in found if not each.waived
                ]
    for file in progress("Reading conversations", past.transcripts if guards else ()):
        matches += _in_conversation(repo, guards, Transcript(file))
    return Backtest(guards, matches, commits, len(past.transcripts))


def backtest_json(result: Backtest) -> Json:
    matches = [
        {
            "id": match.violation.id,
            "rule": match.violation.rule.pattern,
            "command": without_credentials(match.command) or None,
            "path": match.violation.path or None,
            "commit": match.commit or None,
            "kind": match.violation.rule.kind,
            "line": (match.commit and match.violation.line) or None,
            "transcript": match.transcript or None,
        }
        for match in result.matches
    ]
    return {"matches": matches, "commits": result.commits, "conversations": result.conversations}


def backtest_lines(result: Backtest, guard: Guard, shown: int) -> Iterator[Line]:
    """Say what one lesson's rules would have stopped, with some examples."""
    matches = result.of(guard.lesson.id)
    commits = len({match.commit for match in matches if match.commit})
    stopped = sum(not match.commit for match in matches)
    counts = []
    if result.commits and (guard.lesson.forbid or guard.lesson.require_change):
        counts.append(f"{commits:,} of {plural(result.commits, 'commit')}")
    if result.conversations:
        counts.append(
            f"{plural(stopped, 'call')} in {plural(result.conversations, 'conversation')}"
        )
    summary = f"would have stopped {' and '.join(counts)}" if counts else _NOTHING_TO_TRY
    yield "  ", Styled(summary, YELLOW if matches else DIM)
    yield from (("    ", _example(match)) for match in matches[:shown])
    if more := matches[shown:]:
        command = f"git reflect backtest {guard.lesson.id} --json"
        yield "    ", Styled(f"and {len(more):,} more: `{command}`", DIM)
    if commits >= _OFTEN_COMMITS and commits > _OFTEN_SHARE * result.commits:
        remedy = f"git reflect edit {guard.lesson.id} --enforce warn"
        yield f"  So it may stop ordinary work. Narrow its anchors, or `{remedy}`."


def _in_conversation(
    repo: Repo, guards: list[Guard], transcript: Transcript
) -> Iterator[PastViolation]:
    book, activity = RuleBook.of(guards), Activity()
    cwd = transcript.cwd or repo.root
    # It may have been held in another work tree, or on another machine.
    root = max(
        (each for each in worktree.roots(repo) if is_within(cwd, [each])), key=len, default=cwd
    )
    for call in filter(None, (step.call for step in conversations.steps(repo, transcript.file))):
        effects = Effects(call, cwd, root)
        for violation in calls.violations(repo, book, effects, activity, is_past=True):
            if not violation.waived:
                yield PastViolation(violation, call.command, transcript=transcript.file)
        calls.note_result(None, book, effects, activity)
    for violation in required.at_stop(repo, book, activity, is_past=True):
        yield PastViolation(violation, transcript=transcript.file)


def _example(match: PastViolation) -> str:
    if match.commit:
        return clip(f"{match.commit[:10]}  {what_matched(match.violation)}", 160)
    return clip(
        one_line(without_credentials(match.command[:4_000])) or what_matched(match.violation), 160
    )
