"""Check what a shell line runs: banned commands, and the messages of commits and pull requests."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import dropwhile, takewhile
from typing import NamedTuple

from reflectgit.base import ReflectError
from reflectgit.git import Repo
from reflectgit.lesson import text_pattern
from reflectgit.rules.effects import Effects, folder_of
from reflectgit.rules.model import Guard, Violation
from reflectgit.rules.shell import matching, programs
from reflectgit.rules.shell.runs import Arguments, Run, split_arguments

_HERE_DOCUMENT = r"""(?s)\$\(\s*cat\s*<<-?\s*\\?(['"]?)([\w-]+)\1[ \t]*\n(.*?)\n\s*\2\s*\)"""
_UNTOLD = r"\$[({A-Za-z_]|^`"  # only running the line would tell what stands there


class Message(NamedTuple):
    """What is known of a message's text."""

    text: str
    has_subject: bool = True
    is_whole: bool = True


def banned(repo: Repo, guards: list[Guard], effects: Effects) -> Iterator[Violation]:
    for guard in guards:
        for rule in guard.rules("forbid_command"):
            for run in effects.script.runs:
                if (
                    matching.breaks(rule.pattern, run)
                    and effects.is_here(run)
                    and not any(matching.excuses(each, run) for each in guard.lesson.unless)
                    and not guard.leaves_alone(effects.spellings(folder_of(run))[0])
                    and is_on_its_branch(repo, guard, effects, run)
                ):
                    yield Violation(guard, rule, str(run))
                    break


def is_on_its_branch(repo: Repo, guard: Guard, effects: Effects, run: Run | None = None) -> bool:
    """Whether a guard holds on the branch that a run acts on, or else on the one that the call ends on."""
    if not guard.lesson.branch:
        return True
    git = repo
    if effects.root != repo.root:  # a personal rule holds in other repositories too
        with suppress(ReflectError):
            git = Repo(effects.root, inherit=False)
    branch = git.branch if effects.assumed_branch is None else effects.assumed_branch
    line = effects.script.runs if effects.call.command else []
    for earlier in takewhile(lambda each: each is not run, line):
        if earlier.program == "git" and effects.is_own(earlier):
            branch = _branch_after(git, earlier, branch)
    is_push = run and run.program == "git" and run.split.plain[:1] == ["push"]
    return guard.holds_on(_pushed(git, run.split, branch) if run and is_push else [branch])


def in_messages(repo: Repo, guards: list[Guard], effects: Effects) -> Iterator[Violation]:
    """Check each message that a call gives, in a shell line or to a forge's tool."""
    given: list[tuple[Run | None, Message]] = []
    if effects.call.command:
        own = (run for run in effects.script.runs if effects.is_here(run))
        given += [(run, message) for run in own if (message := _message_of(repo, run))]
    elif re.search(r"(?:create|update)_(?:pull|merge)_request$", effects.call.name):
        fields, is_new = effects.call.arguments, "create" in effects.call.name
        title, body = fields.get("title", ""), fields.get("body") or fields.get("description", "")
        is_whole = is_new or bool(title and body)
        given.append((None, Message(f"{title}\n\n{body}", bool(title), is_whole)))
    for run, message in given:
        holding = (guard for guard in guards if is_on_its_branch(repo, guard, effects, run))
        yield from in_message(holding, message)


def in_message(guards: Iterable[Guard], message: Message) -> Iterator[Violation]:
    """Find the rules that a message breaks. Of one that is known in part, nothing is missing."""
    subject = message.text.partition("\n")[0]
    for guard in guards:
        for rule in guard.rules("forbid_message"):
            if line := text_pattern.in_message(rule.pattern, message.text):
                yield Violation(guard, rule, line)
        for rule in guard.rules("require_message"):
            is_about_subject = re.match(r"(?:re:|regex:|/)\s*(?:\(\?i\))?\^", rule.pattern)
            is_known = message.has_subject and (message.is_whole or is_about_subject)
            if is_known and not text_pattern.in_message(rule.pattern, message.text):
                yield Violation(guard, rule, subject)


def _message_of(repo: Repo, run: Run) -> Message | None:
    split = run.split
    if not (key := split.key_in(programs.MESSAGES)) or matching.does_nothing(run):
        return None
    titles, paragraphs, files = (split.values(*names) for names in programs.MESSAGES[key])
    if run.program != "git":
        titles, paragraphs = titles[-1:] or [""], paragraphs[-1:]
    typed = [*titles, *paragraphs]
    parts = [re.sub(_HERE_DOCUMENT, r"\3", part) for part in typed] + [run.text] * bool(files)
    is_told = [not re.search(_UNTOLD, re.sub(_HERE_DOCUMENT, "", part)) for part in typed]
    is_told += [bool(run.text)] * bool(files)
    text = "\n\n".join(part.strip() for part in parts)
    subject = text.partition("\n")[0]
    has_subject = bool(subject) and (is_told[0] or not re.search(_UNTOLD, subject))
    # Git or the forge writes these messages, or the rest of them.
    has_subject &= not split.options.keys() & {"--fixup", "--squash"} or run.program != "git"
    is_filled = any(name.startswith(("--fill", "-f", "--template", "-T")) for name in split.options)
    is_partial = (is_filled or key.endswith(("edit", "merge", "update"))) and len(parts) < 2
    trailers = [re.sub(r"^([\w-]+)=", r"\1: ", each) for each in split.values("--trailer")]
    if "--signoff" in split.options:
        name = repo.ask("var", "GIT_COMMITTER_IDENT").rpartition(">")[0]
        trailers.append(f"Signed-off-by: {name}>")
    return Message("\n\n".join((text, *trailers)), has_subject, all(is_told) and not is_partial)


def _branch_after(repo: Repo, run: Run, branch: str) -> str:
    """Name the branch that is checked out after a run of git."""
    verb, *named = run.split.plain or [""]
    own = split_arguments("git", list(dropwhile(verb.__ne__, run.arguments)))  # not git's own `-C`
    if verb == "branch" and own.options.keys() & {"-m", "-M"} and named[:-1] in ([], [branch]):
        return (named or [branch])[-1]
    if verb not in ("checkout", "switch"):
        return branch
    if new := own.values("-b", "-B", "-c", "-C", "--create", "--orphan"):
        return new[-1]
    if "--detach" in own.options:
        return ""
    if len(named) != 1 or "--" in run.arguments:
        return branch
    if named == ["-"]:
        return repo.ask("rev-parse", "--abbrev-ref", "@{-1}")
    if own.options.keys() & {"-t", "--track"}:
        return named[0].partition("/")[2]
    is_file = verb == "checkout" and os.path.lexists(os.path.join(folder_of(run), named[0]))
    return branch if is_file and named[0] not in _local_branches(repo) else named[0]


def _pushed(repo: Repo, push: Arguments, branch: str) -> Iterator[str]:
    """Name the branches that a push would change."""
    refspecs = push.plain[2:]
    mode = repo.ask("config", "push.default")
    if push.options.keys() & {"--all", "--mirror"}:
        refspecs = [":"]
    elif not refspecs and "--tags" not in push.options:
        remote, *_ = push.plain[1:] or [repo.ask("config", f"branch.{branch}.remote") or "origin"]
        configured = repo.ask("config", "--get-all", f"remote.{remote}.push").split()
        refspecs = configured or [":" if mode == "matching" else branch]
    for refspec in refspecs:
        if re.search(r"\$|`", refspec.rpartition(":")[2]):  # most often it names the current one
            refspec = "HEAD"
        source, colon, target = refspec.removeprefix("+").partition(":")
        name = (target or source or "*").removeprefix("refs/").removeprefix("heads/")
        name = branch if name in ("HEAD", "@") else name
        if not colon and mode in ("upstream", "tracking"):
            name = repo.ask("config", f"branch.{name}.merge").removeprefix("refs/heads/") or name
        if "*" in name:
            local = {branch, *_local_branches(repo)}
            yield from (each for each in local if fnmatchcase(each, name))
        else:
            yield name


def _local_branches(repo: Repo) -> list[str]:
    from reflectgit.git import revisions

    return revisions.branches(repo)
