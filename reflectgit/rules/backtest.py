"""What the rules would have stopped, in past commits and past conversations."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from reflectgit.base import globs, ids
from reflectgit.base.console import DIM, RED, YELLOW, Line, Styled
from reflectgit.base.errors import ReflectError
from reflectgit.base.json_text import Json
from reflectgit.base.progress import Progress, quietly
from reflectgit.base.text import clip, one_line, plural
from reflectgit.base.values import shown
from reflectgit.clients import conversations
from reflectgit.clients.conversations import Conversation
from reflectgit.clients.protocol import ToolCall
from reflectgit.git import history, objects, revisions, worktree
from reflectgit.git.change import FileChange
from reflectgit.git.repo import Repo
from reflectgit.git.revisions import Commit, CommitRange
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.json_types import BacktestJson
from reflectgit.lesson.model import EXAMPLE_KEYS, RULE_KINDS, Lesson
from reflectgit.lesson.rule_syntax import in_words
from reflectgit.rules import calls, changes, required
from reflectgit.rules.effects import Activity, Effects
from reflectgit.rules.model import Guard, Violation
from reflectgit.rules.query import guard_of
from reflectgit.rules.rule_book import RuleBook
from reflectgit.rules.scope import Scope
from reflectgit.rules.wording import what_matched
from reflectgit.safety.credentials import without_credentials
from reflectgit.store.places import is_within

_OF_COMMITS = ("forbid", "require_change", "forbid_message", "require_message")
_RECENT_COMMITS = 200
_RECENT_CONVERSATIONS = 200
_ROUTINE_SHARE = 0.1
_ROUTINE_LEAST = 3
_SAMPLES = 3
# For transcripts that were never read. The rest wait for the next run, and are not counted.
_READING_SECONDS = 10.0


class Past(NamedTuple):
    """What to look through."""

    commits: Sequence[str]  # as arguments of `git log`
    conversations: Sequence[Conversation]


class PastViolation(NamedTuple):
    violation: Violation
    time: float
    command: str = ""  # the whole call
    commit: str = ""
    transcript: str = ""
    failed: bool = False


class Backtest(NamedTuple):
    guards: list[Guard]
    matches: list[PastViolation]
    commits: list[Commit]
    conversations: Sequence[Conversation]

    def of(self, id_: str) -> list[PastViolation]:
        return [match for match in self.matches if match.violation.id == id_]

    def proof(self, id_: str) -> BacktestJson | None:
        """Sum up what one lesson's rules would have stopped, if it has any."""
        if not (guard := next((each for each in self.guards if each.lesson.id == id_), None)):
            return None
        matches = self.of(id_)
        stopped = [match.transcript for match in matches if match.transcript]
        commits = len({match.commit for match in matches if match.commit})
        of_commits = len(self.commits) if is_about_commits(guard.lesson) else 0
        shares = (commits, of_commits), (len(set(stopped)), len(self.conversations))
        return {
            "calls": len(stopped),
            "conversations": len(set(stopped)),
            "of_conversations": len(self.conversations),
            "commits": commits,
            "of_commits": of_commits,
            "routine": any(n >= _ROUTINE_LEAST and n > _ROUTINE_SHARE * of for n, of in shares),
            "unproven": not (matches or guard.lesson.stops or guard.lesson.allows),
            "samples": list(islice(_samples(matches), _SAMPLES)),
        }


def is_about_commits(lesson: Lesson) -> bool:
    return any(lesson.stated(_OF_COMMITS).values())


def failed_examples(repo: Repo, lesson: Lesson) -> Iterator[tuple[str, str]]:
    """Judge a lesson's `stops` and `allows`, and yield the key and the fault of each that fails."""
    book = RuleBook.of([Guard(lesson._replace(expires=""), "repo", "repo", "", "")])
    for key, lines in lesson.stated(EXAMPLE_KEYS).items():
        for line in lines:
            effects = Effects(ToolCall(command=line), repo.root, repo.root)
            effects.assumed_branch = globs.alternatives("".join(lesson.branch[:1]))[0]
            effects.is_example = True
            found = calls.violations(repo, book, effects, Activity(), is_past=True)
            if key == "stops" and not found:
                yield key, f"stops has {shown(line)}, which its rules let through"
            elif key == "allows" and found:
                said = in_words(found[0].rule, lesson)
                yield key, f"allows has {shown(line)}, which is stopped: {said}"


def guards_of(entries: Iterable[Entry]) -> list[Guard]:
    """Make guards of lessons whether or not they are in force, as a draft may not be."""
    guards = (guard_of(entry) for entry in entries if entry.has_rules)
    return [guard for guard in guards if guard.lesson.rules]


def chosen_past(
    repo: Repo, revision_range: str, transcripts: Sequence[str], progress: Progress = quietly
) -> Past:
    """Take what was named, or else the recent commits and conversations."""
    if not revision_range and not transcripts:
        return recent_past(repo, progress, seconds=0)
    named = revisions.selection(repo, revision_range) if revision_range else ()
    return Past(
        named, conversations.past(repo, transcripts, progress).on_disk if transcripts else ()
    )


def recent_past(repo: Repo, progress: Progress, seconds: float = _READING_SECONDS) -> Past:
    newest = conversations.past(repo, progress=progress, seconds=seconds).on_disk
    return Past(recent_commits(repo), newest[:_RECENT_CONVERSATIONS])


def recent_commits(repo: Repo) -> Sequence[str]:
    return (f"--max-count={_RECENT_COMMITS}", repo.head) if repo.head else ()


def of_recent(repo: Repo, guards: list[Guard], progress: Progress = quietly) -> Backtest:
    """Try some rules on the recent past. With none, nothing is read."""
    return run(repo, guards, recent_past(repo, progress) if guards else Past((), ()), progress)


def prove(repo: Repo, lesson: Lesson, progress: Progress = quietly) -> BacktestJson | None:
    """Try the rules of a lesson that was just saved."""
    guard = Guard(lesson, "repo", "repo", "", ids.digest(repr(lesson)))
    return of_recent(repo, [guard] if lesson.rules else [], progress).proof(lesson.id)


def run(repo: Repo, guards: list[Guard], past: Past, progress: Progress = quietly) -> Backtest:
    matches, commits, scope = [], [], Scope(repo)
    if past.commits and any(is_about_commits(guard.lesson) for guard in guards):
        listed = history.changes(repo, "--no-merges", *past.commits, "--", lines=False)
        shallow = revisions.shallow_commits(repo)  # these would seem to add every file
        with objects.one_reader(repo):
            for commit, changed in progress("Reading commits", listed):
                if commit.id not in shallow:
                    commits.append(commit)
                    matches += _in_commit(repo, guards, scope, commit, changed)
    book, roots = RuleBook.of(guards), worktree.roots(repo) if past.conversations else []
    for conversation in progress("Trying the rules", past.conversations if guards else ()):
        with suppress(ReflectError, OSError):  # its client has just deleted it
            matches += _in_conversation(repo, book, conversation, roots)
    return Backtest(guards, matches, commits, past.conversations)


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
    return {
        "matches": matches,
        "commits": len(result.commits),
        "conversations": len(result.conversations),
        "lessons": {guard.lesson.id: result.proof(guard.lesson.id) for guard in result.guards},
    }


def proof_lines(id_: str, proof: BacktestJson | None) -> Iterator[Line]:
    """Say what a lesson's rules would have stopped, and whether that proves anything."""
    if not proof:
        return
    counts = []
    if proof["of_commits"]:
        counts.append(f"{proof['commits']:,} of {plural(proof['of_commits'], 'commit')}")
    if proof["of_conversations"]:
        where = f"{proof['conversations']:,} of {plural(proof['of_conversations'], 'conversation')}"
        counts.append(f"{plural(proof['calls'], 'call')} in {where}")
    summary = f"would have stopped {' and '.join(counts)}" if counts else "no history to try it on"
    if proof["unproven"]:
        yield "  ", Styled("unproven: ", YELLOW), f"{summary}, and it has no example"
        yield f"    To see it work: git reflect edit {id_} --stops 'A LINE THAT IT MUST STOP'"
        return
    yield "  ", Styled("routine: " if proof["routine"] else "", RED), summary
    yield from (f"    {sample}" for sample in proof["samples"])
    if proof["calls"] + proof["commits"] > len(proof["samples"]):
        yield "    ", Styled(f"all of them: git reflect backtest {id_} --json", DIM)
    if proof["routine"]:
        yield "  That may be a frequent mistake, or it may stop ordinary work. Only a person can say."
        yield f"  Narrow it with `git reflect edit {id_}`, or keep one person's taste in --scope user."


def _in_commit(
    repo: Repo, guards: list[Guard], scope: Scope, commit: Commit, changed: list[FileChange]
) -> list[PastViolation]:
    base = commit.parents[0] if commit.parents else repo.empty_tree
    found = changes.violations(repo, guards, changed, scope, CommitRange(base, commit.id, ""))
    found += changes.in_messages(repo, guards, [(commit, changed)])
    return [PastViolation(each, commit.time, commit=commit.id) for each in found if not each.waived]


def _in_conversation(
    repo: Repo, book: RuleBook, conversation: Conversation, roots: list[str]
) -> Iterator[PastViolation]:
    """Yield each call that a lesson would have stopped, once however many of its rules it breaks."""
    activity, file, cwd = Activity(), conversation.file, conversation.cwd or repo.root
    # It may have been held in another work tree, or on another machine.
    root = max((each for each in roots if is_within(cwd, [each])), key=len, default=cwd)
    for when, _, call in conversations.steps(repo, file):
        if call and _is_suspect(book, call):
            effects = Effects(call, cwd, root)
            effects.assumed_branch = ""  # so only one that the line names is known
            found = calls.violations(repo, book, effects, activity, is_past=True)
            for each in {each.id: each for each in reversed(found) if not each.waived}.values():
                yield PastViolation(each, when, call.command, transcript=file, failed=call.failed)
            calls.note_result(None, book, effects, activity)
    for violation in required.at_stop(repo, book, activity, is_past=True):
        yield PastViolation(violation, conversation.last, transcript=file)


def _is_suspect(book: RuleBook, call: ToolCall) -> bool:
    """Whether a call may matter. Parsing every shell line that writes would take seconds."""
    if book.has("require_command", "require_change", "forbid_command"):
        return True
    written = (write.new_text for write in call.writes)
    text = "\n".join((call.name, call.command, call.folder, *call.paths, *written))
    return any(book.suspects(kind, text) for kind in RULE_KINDS if book.has(kind))


def _samples(matches: list[PastViolation]) -> Iterator[str]:
    """Yield the distinct matches as short lines, with credentials blanked."""
    seen = set()
    for match in matches:
        matched = what_matched(match.violation)
        if match.commit:
            matched = f"{match.commit[:10]}  {matched}"
        if (line := clip(one_line(without_credentials(matched)), 160)) not in seen:
            seen.add(line)
            yield line
