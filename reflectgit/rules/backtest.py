"""What the rules would have stopped, in past commits and past conversations."""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from math import inf
from typing import NamedTuple

from reflectgit.base import Json, ReflectError, clip, globs, ids, layout, one_line, plural
from reflectgit.base.console import DIM, RED, YELLOW, Line, Styled
from reflectgit.base.progress import Progress, quietly
from reflectgit.base.values import shown
from reflectgit.clients import conversations, protocol
from reflectgit.clients.conversations import Conversation, Transcript
from reflectgit.git import FileChange, Repo, diff, history, objects, revisions, worktree
from reflectgit.git.revisions import Commit, CommitRange
from reflectgit.lesson import rule_syntax, text_pattern
from reflectgit.lesson.entry import Entry
from reflectgit.lesson.json_types import BacktestJson
from reflectgit.lesson.model import EXAMPLE_KEYS, RULE_KINDS, Lesson, Rule
from reflectgit.rules import calls, changes, query, required, wording
from reflectgit.rules.effects import Activity, Effects
from reflectgit.rules.model import Guard, Scope, Violation
from reflectgit.rules.rule_book import RuleBook
from reflectgit.safety.credentials import without_credentials
from reflectgit.store import cache, places

_OF_COMMITS = ("forbid", "require_change", "forbid_message", "require_message")
_RECENT_COMMITS = 200
_RECENT_CONVERSATIONS = 200
_ROUTINE_SHARE = 0.1
_ROUTINE_LEAST = 3
_SAMPLES = 3
_COMMIT_SECONDS = 300  # a call is dated by its result, so after any commit that it made
_MOST_KEPT = 50  # of one run's proofs
_BANS = [kind for kind in RULE_KINDS if kind not in ("require_command", "require_change")]
_MEND = "Mend the rule or the example"
_LETTERS = r"[a-z]+"
_SMALL_BYTES = 256 * 1024
# For what is not in the cache yet. The rest wait for the next run, and are not counted.
_READING_SECONDS = 10.0

_Places = dict[tuple[str, ...], list[str]]


class PastViolation(NamedTuple):
    violation: Violation
    time: float
    command: str = ""  # the whole call
    commit: str = ""
    transcript: str = ""
    failed: bool = False

    @property
    def fault(self) -> tuple[Rule, str]:
        """The rule and the file, which are the same in a call and in its commit."""
        rule = self.violation.rule
        return rule, "" if rule.kind.endswith("_message") else self.violation.path


class Backtest(NamedTuple):
    guards: list[Guard]
    matches: list[PastViolation]
    commits: list[Commit]
    conversations: Sequence[Conversation]

    def of(self, id_: str) -> list[PastViolation]:
        return [match for match in self.matches if match.violation.id == id_]

    def mistakes(self, id_: str) -> int:
        """Count the calls, and the commits with a fault that no earlier call accounts for."""
        in_calls = [match for match in self.of(id_) if not match.commit]
        unclaimed = [match for match in in_calls if not match.failed]
        in_commits = {(m.commit, m.fault): m for m in reversed(self.of(id_)) if m.commit}
        others = set()
        for match in in_commits.values():  # oldest first
            latest = match.time + _COMMIT_SECONDS
            if causes := [c for c in unclaimed if c.fault == match.fault and c.time < latest]:
                unclaimed.remove(causes[0])
            else:
                others.add(match.commit)
        return len(in_calls) + len(others)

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
            effects = _PastEffects(protocol.ToolCall(command=line), repo.root, repo.root, {})
            effects.assumed_branch = globs.alternatives("".join(lesson.branch[:1]))[0]
            effects.is_example = True
            found = calls.violations(repo, book, effects, Activity())
            if key == "stops" and not found:
                yield key, f"stops has {shown(line)}, which its rules let through. {_hint(lesson)}"
            elif key == "allows" and found:
                said = rule_syntax.in_words(found[0].rule, lesson)
                yield key, f"allows has {shown(line)}, which is stopped: {said}. {_MEND}"


def _hint(lesson: Lesson) -> str:
    """Say how to spell a line that a lesson's rules would stop."""
    if all(rule.kind == "forbid_tool" for rule in lesson.rules) and lesson.rules:
        return "An example is a shell line, which calls no tool. Leave it out"
    if lesson.require_command or lesson.require_change:
        moment = next(iter(lesson.before if lesson.require_command else ()), "commit")
        if moment == "stop":
            return "No shell line shows what is owed when the agent stops. Leave it out"
        due = {"commit": "git commit -am x", "push": "git commit -am x && git push"}.get(moment)
        line = f"echo x >> PATH && {due or moment}"
        return f"Something is required only after a change, so the line has to make one: {line}"
    return f"{_MEND}. An edit is spelt: echo 'TEXT' >> PATH"


def guards_of(entries: Iterable[Entry]) -> list[Guard]:
    """Make guards of lessons whether or not they are in force, as a draft may not be."""
    guards = (query.guard_of(entry) for entry in entries if entry.has_rules)
    return [guard for guard in guards if guard.lesson.rules]


def of_past(repo: Repo, guards: list[Guard], progress: Progress, seconds: float = inf) -> Backtest:
    """Try the rules on the latest commits and conversations."""
    past = conversations.past(repo, (), progress, seconds).on_disk[:_RECENT_CONVERSATIONS]
    return run(repo, guards, recent_commits(repo), past, progress, seconds)


def recent_commits(repo: Repo) -> Sequence[str]:
    return (f"--max-count={_RECENT_COMMITS}", repo.head) if repo.head else ()


def of_recent(repo: Repo, guards: list[Guard], progress: Progress = quietly) -> Backtest:
    """Try some rules on the recent past. With none, nothing is read."""
    tried = of_past(repo, guards, progress, _READING_SECONDS) if guards else run(repo, [], (), ())
    for lesson in (guard.lesson for guard in guards[:_MOST_KEPT]):
        cache.save(repo, "proof", (repr(lesson.rules), tried.proof(lesson.id)), lesson.id)
    return tried


def last_proof(repo: Repo, lesson: Lesson) -> BacktestJson | None:
    """Recall the last backtest of a lesson's rules, for a hook, which has no time to run one."""
    rules, proof = cache.load(repo, "proof", lesson.id) or ("", None)
    return proof if rules == repr(lesson.rules) else None


def prove(repo: Repo, lesson: Lesson, progress: Progress = quietly) -> BacktestJson | None:
    """Try the rules of a lesson that was just saved."""
    guard = Guard(lesson, "repo", "repo", "", ids.digest(repr(lesson)))
    return of_recent(repo, [guard] if lesson.rules else [], progress).proof(lesson.id)


def run(
    repo: Repo,
    guards: list[Guard],
    selection: Sequence[str],
    past: Sequence[Conversation],
    progress: Progress = quietly,
    seconds: float = inf,
) -> Backtest:
    """Try the rules on some conversations, and on the commits that `git log` gives for `selection`.

    What is not reached in `seconds`, for commits and again for calls, is not counted.
    """
    matches, commits, tried = [], [], []
    if selection and any(is_about_commits(guard.lesson) for guard in guards):
        deadline = time.monotonic() + seconds
        for commit, found in _in_commits(repo, guards, selection, progress, deadline):
            commits.append(commit)
            unwaived = (each for each in found if not each.waived)
            matches += [PastViolation(each, commit.time, commit=commit.id) for each in unwaived]
    book, roots = RuleBook.of(guards), worktree.roots(repo) if past else []
    deadline, known = time.monotonic() + seconds, _Places()
    for held in progress("Trying the rules", past):
        if time.monotonic() > deadline:
            break
        # It may have been held in another work tree, or on another machine.
        cwd = held.cwd or repo.root
        root = max((each for each in roots if places.is_within(cwd, [each])), key=len, default=cwd)
        with suppress(ReflectError, OSError):  # its client has just deleted it
            matches += _in_conversation(repo, book, held, root, known) if guards else ()
            tried.append(held)
    return Backtest(guards, matches, commits, tried)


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


def proof_lines(lesson: Lesson, proof: BacktestJson | None) -> Iterator[Line]:
    """Say what a lesson's rules would have stopped, and whether that proves anything."""
    if not proof:
        return
    id_, counts = lesson.id, []
    if proof["of_commits"]:
        counts.append(f"{proof['commits']:,} of {plural(proof['of_commits'], 'commit')}")
    if proof["of_conversations"]:
        where = f"{proof['conversations']:,} of {plural(proof['of_conversations'], 'conversation')}"
        counts.append(f"{plural(proof['calls'], 'call')} in {where}")
    past = "history" if any(rule.kind in _OF_COMMITS for rule in lesson.rules) else "conversations"
    summary = f"would have stopped {' and '.join(counts)}" if counts else f"no {past} to try it on"
    if proof["unproven"]:
        takes_example = any(r.kind in _BANS and r.kind != "forbid_tool" for r in lesson.rules)
        yield "  ", Styled("unproven: ", YELLOW), summary, ", and it has no example" * takes_example
        if takes_example:
            yield f"    To see it work: git reflect edit {id_} --stops 'A LINE THAT IT MUST STOP'"
        return
    yield "  ", Styled("routine: " if proof["routine"] else "", RED), summary
    yield from (f"    {sample}" for sample in proof["samples"])
    if proof["calls"] + proof["commits"] > len(proof["samples"]):
        yield "    ", Styled(f"all of them: git reflect backtest {id_} --json", DIM)
    if proof["routine"]:
        yield "  That may be a frequent mistake, or it may stop ordinary work. Only a person can say."
        yield f"  Narrow it with `git reflect edit {id_}`, or keep one person's taste in --scope user."


def _in_commits(
    repo: Repo, guards: list[Guard], selection: Sequence[str], progress: Progress, deadline: float
) -> Iterator[tuple[Commit, list[Violation]]]:
    """Yield each commit with what it breaks. Only files that gained a rule's words are diffed."""
    scope, shallow = Scope(repo), revisions.shallow_commits(repo)  # which seem to add every file
    patterns = (pattern for guard in guards for pattern in guard.lesson.forbid)
    clues = [re.findall(_LETTERS, clue) for each in patterns for clue in text_pattern.clues(each)]
    known = (cache.load(repo, "added words") or {}) if clues else {}
    recent: dict[str, dict[str, str]] = {}
    listed = history.changes(repo, "--no-merges", *selection, "--", lines=False)
    with objects.one_reader(repo):
        for commit, changed in progress("Reading commits", listed):
            if time.monotonic() > deadline:
                break
            if commit.id in shallow:
                continue
            span = CommitRange((commit.parents or [repo.empty_tree])[0], commit.id, "")
            words: dict[str, str] = {}
            if clues and len(recent) < _RECENT_COMMITS:
                is_known = commit.id in known
                words = known[commit.id] if is_known else _added_words(repo, changed, span)
                recent[commit.id] = words
            clued = (p for p, has in words.items() if any(all(w in has for w in c) for c in clues))
            clueless = words.keys() - clued
            suspects = [change for change in changed if change.path not in clueless]
            found = changes.violations(repo, guards, suspects, scope, span, changed)
            yield commit, [*found, *changes.in_messages(repo, guards, [(commit, changed)])]
    if recent.keys() - known.keys():
        cache.save(repo, "added words", recent)


def _added_words(repo: Repo, changed: list[FileChange], span: CommitRange) -> dict[str, str]:
    """Map each small file to the runs of letters that it gained, without their case or order."""
    sizes = objects.blob_sizes(repo, [blob for c in changed for blob in (c.blob, c.old_blob)])
    large = {blob for blob, size in sizes.items() if size >= _SMALL_BYTES}
    small = [change for change in changed if large.isdisjoint((change.blob, change.old_blob))]
    added: dict[str, list[str]] = {change.path: [] for change in small}
    for line in diff.changed_lines(repo, [c for c in small if not layout.in_store(c.path)], span):
        if line.added:
            added[line.change.path].append(line.text)
    texts = ((path, "\n".join(lines).lower()) for path, lines in added.items())
    return {path: " ".join(sorted(set(re.findall(_LETTERS, text)))) for path, text in texts}


class _PastEffects(Effects):
    """Asks the file system once about each place, since conversations keep to the same few."""

    def __init__(self, call: protocol.ToolCall, cwd: str, root: str, known: _Places) -> None:
        super().__init__(call, cwd, root)
        self.known, self.is_past = known, True
        self.assumed_branch = ""  # so only one that the line names is known

    def spellings(self, typed: str) -> list[str]:
        return self._once(super().spellings, typed, "path", self.folder)

    def _owners(self, folder: str) -> list[str]:
        return self._once(super()._owners, folder, "folder")

    def _once(self, ask: Callable[[str], list[str]], place: str, *context: str) -> list[str]:
        if "script" in vars(self) and self._made:  # the line makes a repository of its own
            return ask(place)
        if (key := (self.root, place, *context)) not in self.known:
            self.known[key] = ask(place)
        return self.known[key]


def _in_conversation(
    repo: Repo, book: RuleBook, conversation: Conversation, root: str, known: _Places
) -> Iterator[PastViolation]:
    """Yield each call that a lesson would have stopped, once however many of its rules it breaks."""
    activity, file, cwd = Activity(), conversation.file, conversation.cwd or repo.root
    is_about_all = book.has("forbid_read", "forbid_tool")
    done = [
        (when, _PastEffects(call, cwd, root, known))
        for when, _, call in conversations.steps(repo, Transcript(file))
        if call and (call.command or call.writes or is_about_all)
    ]
    # What was written and run matters only up to the last call at which something may be owed.
    due = (at for at, (_, each) in enumerate(done) if calls.may_fall_due(book, each.words))
    last = max(due, default=-1) if book.has("require_command", "require_change") else -1
    if any("stop" in guard.lesson.before for guard in book.guards("require_command")):
        last = len(done)
    for at, (when, effects) in enumerate(done):
        call = effects.call
        if (at <= last and call.command) or _has_clue(book, effects):
            found = calls.violations(repo, book, effects, activity)
            for each in {each.id: each for each in reversed(found) if not each.waived}.values():
                yield PastViolation(each, when, call.command, "", file, call.failed)
        if at < last:
            calls.note_result(None, book, effects, activity)
    for violation in required.at_stop(repo, book, activity, is_past=True):
        yield PastViolation(violation, conversation.last, transcript=file)


def _has_clue(book: RuleBook, effects: Effects) -> bool:
    """Whether a call may break a ban. To parse every shell line that writes would take seconds."""
    if not book.has(*_BANS):
        return False
    call = effects.call
    written = (write.new_text for write in call.writes)
    text = "\n".join((call.name, call.command, effects.words, call.folder, *call.paths, *written))
    return any(book.suspects(kind, text) for kind in _BANS if book.has(kind))


def _samples(matches: list[PastViolation]) -> Iterator[str]:
    """Yield the distinct matches as short lines, with credentials blanked."""
    seen = set()
    for match in matches:
        matched = wording.what_matched(match.violation)
        if match.commit and match.commit[:10] not in matched:  # a message comes with its commit
            matched = f"{match.commit[:10]} {matched}"
        if (line := clip(one_line(without_credentials(matched)), 160)) not in seen:
            seen.add(line)
            yield line
