"""The pre-commit hook. Only the gate, a credential or an emptied index makes it refuse."""

from reflectgit.base.console import DIM, RED, YELLOW, Console, Styled
from reflectgit.base.errors import NotIndexedError
from reflectgit.base.layout import LESSONS
from reflectgit.base.text import clip, plural
from reflectgit.commits.pre_commit import Attempt
from reflectgit.git.repo import Repo
from reflectgit.lesson.library import Library
from reflectgit.lesson.view import problems, warnings
from reflectgit.records.view import author, self_report
from reflectgit.risks.gate import verdict_line
from reflectgit.risks.model import blobs_of
from reflectgit.store import hook_runtime
from reflectgit.store.hook_runtime import PREFIX, contained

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
            from reflectgit.commits.store_changes import damaged_rules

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
            console.show(self_report(record, "  "))
    return True


def _judge(attempt: Attempt, console: Console) -> bool:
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


def _advise(attempt: Attempt, console: Console) -> None:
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
    from reflectgit.commits.advice import SHOWN_LESSONS, for_commit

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
