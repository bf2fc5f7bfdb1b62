"""Set up .reflect/ and the git hooks, beside any hooks that are there already.

It is safe to run again, and brings our hooks up to date. In a teammate's clone it only
installs the hooks, and lets the team's agents save private drafts unasked.
"""

import os

from reflectgit.base.errors import UsageError
from reflectgit.cli import options
from reflectgit.cli.command import Args, Output, change_flags, option, repeated
from reflectgit.clients import protocol
from reflectgit.setup import client_settings
from reflectgit.setup.hook_routes import MODES
from reflectgit.setup.init import FORGES, ci_steps, ignore_steps, init_steps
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
@option(
    "--skills",
    choices=("default", "all"),
    help="all adds every skill, and not only reflect, reflect-rules and reflect-self-review",
)
@option("--ci", choices=FORGES, help="write the CI jobs for this forge")
@option("--ci-source", metavar="SPEC", help="what those jobs give to `pip install`")
@change_flags
def run(args: Args, console: Output) -> None:
    repo = args.repo
    loaded = config.load(repo)
    all_skills = args.skills == "all"
    named = args.agent or (client_settings.installed_agents(repo) if all_skills else [])
    if all_skills and not named:
        raise UsageError("--skills needs a client", "Name one with --agent")
    agents = dict.fromkeys([*named, *client_settings.outdated(repo)])
    steps = init_steps(repo, args.hooks, agents, all_skills, args.agent)
    notices = list(map(str, loaded.problems))
    if args.ci:
        more, to_do = ci_steps(repo, args.ci, args.ci_source or "")
        steps, notices = steps + more, notices + to_do
    more, to_do = ignore_steps(repo, steps, agents)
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
        first = "your agent's reflect-rules skill" if agents else "`git reflect audit`"
        console.say(f"Ready. Start from your agents' instructions with {first}.")
    else:
        console.say('Ready. Save a lesson with `git reflect add "TITLE"`, then commit as usual.')
