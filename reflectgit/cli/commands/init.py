"""Set up .reflect/ and the git hooks, beside any hooks that are there already.

It is safe to run again, and brings our hooks up to date. In a teammate's clone it only
installs the hooks.
"""

import os

from reflectgit.cli import options
from reflectgit.cli.command import Args, Output, change_flags, option, repeated
from reflectgit.clients import protocol
from reflectgit.setup import ci, client_settings
from reflectgit.setup.hook_routes import MODES
from reflectgit.setup.init import init_steps
from reflectgit.store import config


@option(
    "--hooks",
    choices=MODES,
    help="auto (the default) fits in with the hook manager in use; plain writes hook files; "
    "pre-commit adds an entry to that framework's config; none installs no hooks",
)
@repeated(
    "--agent",
    choices=protocol.names(),
    help="add our hooks and skills to this client's project settings; repeat it for more",
)
@option("--ci", choices=ci.FORGES, help="write the CI jobs for this forge")
@option("--ci-source", metavar="SPEC", help="what those jobs give to `pip install`")
@change_flags
def run(args: Args, console: Output) -> None:
    repo = args.repo
    loaded = config.load(repo)
    agents = dict.fromkeys([*args.agent, *client_settings.outdated(repo)])
    steps, notices = init_steps(repo, args.hooks, agents), list(map(str, loaded.problems))
    if args.ci:
        more, to_do = ci.ci_steps(repo, args.ci, args.ci_source or "")
        steps, notices = steps + more, notices + to_do
    for path in (protocol.load(name).ABOUT.settings for name in args.agent):
        if repo.ask("check-ignore", "--", path):
            notices.append(
                f"git ignores {path}, so teammates get no hooks. Run `git add -f {path}`"
            )
    told = options.carry_out(steps, args, console)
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
        console.say("Ready. Start from your agents' instructions with `git reflect audit`.")
    else:
        console.say('Ready. Save a lesson with `git reflect add "TITLE"`, then commit as usual.')
