"""The commands that install, mend and remove the set-up."""

import os
from argparse import ArgumentParser

import shtab

from reflectgit.base import UsageError, ids, plural
from reflectgit.base.console import DIM, GREEN, RED, YELLOW, Styled
from reflectgit.cli import hook, options
from reflectgit.cli.command import Args, Output, change_flags, flag, json_flag, option, repeated
from reflectgit.cli.parser import COMMANDS, parser_for
from reflectgit.clients import protocol
from reflectgit.records.self_report import outbox_summary
from reflectgit.search import semantic
from reflectgit.setup import client_settings, doctor, hook_routes, init
from reflectgit.store import config, error_log, files, outbox
from reflectgit.store.steps import Step

_PATHS = ("FILE", "PATH", "ANCHOR", "FOLDER", "TRANSCRIPT")
# Git's own completion calls `_git_reflect`. In zsh and fish it finds ours by its name.
_THROUGH_GIT = """
_git_reflect() {
  local skipped=${__git_cmd_idx:-1}
  local COMP_WORDS=(git-reflect "${words[@]:skipped+1}") COMP_CWORD=$((cword - skipped))
  _shtab_git_reflect
}
"""


@option(
    "--hooks",
    choices=hook_routes.MODES,
    help="auto (the default) fits in with the hook manager in use; plain writes hook files; "
    "pre-commit adds an entry to that framework's config; none installs no hooks",
)
@repeated(
    "--agent",
    choices=protocol.names(),
    help="add our hooks and skills to this client's project settings; repeat it for more",
)
@option(
    "--skills",
    choices=("default", "all"),
    help="all adds every skill, and not only reflect, reflect-rules and reflect-self-review",
)
@option("--ci", choices=init.FORGES, help="write the CI jobs for this forge")
@option("--ci-source", metavar="SPEC", help="what those jobs give to `pip install`")
@change_flags
def run_init(args: Args, console: Output) -> None:
    """Set up .reflect/ and the git hooks, beside any hooks that are there already.

    It is safe to run again, and brings our hooks up to date. In a teammate's clone it only
    installs the hooks, and lets the team's agents save private drafts unasked.
    """
    repo = args.repo
    loaded = config.load(repo)
    all_skills = args.skills == "all"
    named = args.agent or (client_settings.installed_agents(repo) if all_skills else [])
    if all_skills and not named:
        raise UsageError("--skills needs a client", "Name one with --agent")
    agents = dict.fromkeys([*named, *client_settings.outdated(repo)])
    steps = init.init_steps(repo, args.hooks, agents, all_skills, args.agent)
    notices = list(map(str, loaded.problems))
    if args.ci:
        more, to_do = init.ci_steps(repo, args.ci, args.ci_source or "")
        steps, notices = steps + more, notices + to_do
    more, to_do = init.ignore_steps(repo, steps, agents)
    steps, notices = steps + more, notices + to_do
    notices += init.kept_from_team(repo, steps, named)
    told = _carry_out(steps, args, console)
    options.warn(notices)
    if told and args.dry_run:
        return
    if not told:
        console.say("Already set up; nothing changed.")
        return
    console.show(f"{protocol.load(name).ABOUT.trust}." for name in agents)
    if loaded.exists:
        console.say("Ready. Search the team's lessons with `git reflect recall WORDS`.")
    elif any(os.path.isfile(repo.path(name)) for name in ("AGENTS.md", "CLAUDE.md", "GEMINI.md")):
        first = (
            "ask your agent for the reflect-rules skill" if agents else "run `git reflect audit`"
        )
        console.say(f"Ready. To enforce your instructions, {first}.")
    else:
        console.say('Ready. Save a lesson with `git reflect add "TITLE"`, then commit as usual.')


@option("folder", metavar="FOLDER")
@json_flag
def run_plugin(args: Args, console: Output) -> None:
    """Write our hooks and skills as a plugin, to use them in every repository without `init --agent`.

    claude plugin marketplace add FOLDER && claude plugin install reflectgit@reflectgit
    codex plugin marketplace add FOLDER && codex plugin add reflectgit@reflectgit
    copilot plugin marketplace add FOLDER && copilot plugin install reflectgit@reflectgit
    gemini extensions install FOLDER/gemini
    """
    folder, written = os.path.abspath(args.folder), client_settings.plugin_files()
    for path, text in written.items():
        files.write_text(os.path.join(folder, path), text)
    console.result({"path": folder, "files": sorted(written)})
    console.say(f"Wrote the plugin in {folder}. Install it with one of:")
    commands = (run_plugin.__doc__ or "").strip().splitlines()[2:]
    console.show(line.lstrip().replace("FOLDER", folder) for line in commands)


@option("action", nargs="?", choices=("status", "setup", "off"), default="status")
@option(
    "model",
    nargs="?",
    default=semantic.DEFAULT_MODEL,
    metavar="MODEL",
    help=f"a Hugging Face name or a folder ({semantic.DEFAULT_MODEL})",
)
@flag("--hooks", help="use it in agents' hooks too, which slows each prompt")
@json_flag
def run_semantic(args: Args, console: Output) -> None:
    """Rank by meaning as well as by words, with a local embedding model. It needs the `semantic` extra.

    `setup` downloads the model, once, and is the only thing that ever does. After it, recall and
    duplicate detection use the model in all your repositories; agents' hooks do only with --hooks.
    """
    if args.action == "setup":
        semantic.set_up(args.model, args.hooks)
    elif args.action == "off":
        semantic.switch_off()
    choice = semantic.chosen()
    console.result(
        {"model": choice.name or None, "ready": not choice.obstacle, "hooks": choice.hooks}
    )
    if choice.obstacle:
        console.say(f"Recall ranks by words alone: {choice.obstacle}.")
    else:
        console.say(f"Recall uses {choice.name}{', in hooks too' if choice.hooks else ''}.")


@flag("--fix", help="mend what can be mended")
@json_flag
def run_doctor(args: Args, console: Output) -> int:
    """Look for a displaced hook, a dead interpreter, damage, and files of ours that block git.

    Exits 1 while a fault remains.
    """
    findings = doctor.examine(args.repo)
    mended = []
    if args.fix:
        for finding in findings:
            if finding.mend:
                finding.mend()
        before, findings = findings, doctor.examine(args.repo)
        mended = [old for old in before if old.message not in {f.message for f in findings}]
    options.tell_notices(args.repo)
    faulty = any(finding.fault for finding in findings)
    left, fixed = list(map(_diagnosis_json, findings)), list(map(_diagnosis_json, mended))
    console.result({"ok": not faulty, "findings": left, "fixed": fixed})
    console.show((Styled("mended: ", GREEN), finding.message) for finding in mended)
    for finding in findings:
        console.say(Styled(f"{finding.topic}: ", RED if finding.fault else YELLOW), finding.message)
        console.say("  ", Styled(finding.remedy, DIM))
    if mendable := sum(finding.mend is not None for finding in findings):
        console.say(f"`git reflect doctor --fix` does that for {mendable} of {len(findings)}.")
    if not faulty:
        console.say("Nothing else is wrong." if findings else "All is well.")
    return int(faulty)


def _diagnosis_json(finding: doctor.Diagnosis) -> dict[str, object]:
    fields = finding._asdict()
    fields["fixable"] = fields.pop("mend") is not None
    return fields


@option("--ack", nargs="*", metavar="ID", help="acknowledge these entries, or all of them")
@flag("-v", "--verbose", help="show a bug's traceback and versions")
@json_flag
def run_errors(args: Args, console: Output) -> None:
    """List the failures that hooks kept away from you, or acknowledge them.

    To find and mend their cause, start with `doctor`.
    """
    failures = error_log.unacknowledged(args.repo)
    chosen = []
    if args.ack is not None:
        named = (
            ids.find_by_prefix(failures, id_, lambda f: f.id, "error", "git reflect errors")
            for id_ in args.ack
        )
        chosen = list(named) or failures
    for failure in chosen:
        error_log.acknowledge(args.repo, failure)
    failures = [failure for failure in failures if failure not in chosen]
    console.result({"errors": [f._asdict() for f in failures], "acknowledged": len(chosen)})
    if args.ack is not None:
        console.say(f"Acknowledged {plural(len(chosen), 'error')}.")
    else:
        for failure in failures:
            about = f"  {failure.time}  {failure.where}  {plural(failure.times, 'time')}"
            console.say(Styled(failure.id, YELLOW), Styled(about, DIM))
            text = failure.message
            if args.verbose:
                text += f"\n{failure.versions}\n{failure.detail}"
            console.show(f"  {line}" for line in text.splitlines() if line)
        console.say("Clear them with `git reflect errors --ack`." if failures else "No errors.")


@change_flags
def run_uninstall(args: Args, console: Output) -> None:
    """Take our hooks out and put back what was there. Lessons, records and drafts stay."""
    told = _carry_out(init.uninstall_steps(args.repo), args, console)
    if told and args.dry_run:
        return
    console.say("Uninstalled. The lessons in .reflect/ stay." if told else "No hooks to take out.")
    if waiting := outbox.waiting(args.repo):
        console.say(f"The outbox still holds {outbox_summary(waiting)}: `git reflect commit`.")


@option("name", metavar="NAME", help="pre-commit, post-commit, stop, or an agent's client")
@option("event", nargs="?", metavar="EVENT", help="for Copilot, which does not name it")
def run_hook(args: Args, console: Output) -> int:
    """Run a hook. The shims and the pre-commit framework call this; you rarely need to."""
    return hook.dispatch([args.name, args.event or ""])


def _carry_out(steps: list[Step], args: Args, console: Output) -> list[str]:
    """Apply the steps, and return their descriptions."""
    told = []
    try:
        for step in steps:
            if not args.dry_run:
                step.apply()
            if step.description:
                told.append(step.description)
    finally:  # not before, since a reader such as `head` may leave, and that would end the work
        if not args.json:
            console.show(("would " if args.dry_run else "  ", each) for each in told)
    console.result({"changes": told, "dry_run": args.dry_run})
    return told


@option("shell", choices=("bash", "zsh", "fish"))
def run_completion(args: Args, console: Output) -> None:
    """Print shell completion for `git reflect` and `git-reflect`.

    bash  eval "$(git reflect completion bash)"   in ~/.bashrc
    zsh   git reflect completion zsh > ~/.zfunc/_git-reflect   or any folder of $fpath
    fish  git reflect completion fish > ~/.config/fish/completions/git-reflect.fish
    """
    whole = ArgumentParser(prog="git-reflect")
    commands = whole.add_subparsers()
    for name, summary in COMMANDS.items():
        parser = commands.add_parser(name, help=summary, parents=[parser_for(name)], add_help=False)
        for action in parser._actions:
            if action.metavar in _PATHS:
                action.complete = shtab.FILE  # type: ignore[attr-defined]
    console.write(
        shtab.complete(whole, args.shell) + (_THROUGH_GIT if args.shell == "bash" else "")
    )
