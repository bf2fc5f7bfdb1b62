"""The list of commands. Only the module of the one that runs is imported."""

import argparse
import sys
from collections.abc import Iterator
from functools import partial

from reflectgit import __version__
from reflectgit.base import UsageError, words
from reflectgit.base.console import BOLD, Console, Line, Styled
from reflectgit.cli.command import Args, Options, Output, Run

GROUPS = {
    "Every day": {
        "recall": "find the lessons for a question or a file",
        "add": "save a lesson",
        "risk": "say whether a change needs review",
        "review": "report on a branch's risk and lessons for its reviewer",
        "status": "show the hooks, the lessons and what is waiting",
    },
    "Lessons": {
        "list": "list the lessons",
        "show": "show one lesson whole",
        "edit": "change a lesson",
        "confirm": "say that a lesson helped and still holds",
        "dispute": "say that a lesson was wrong or did not help",
        "retire": "stop serving a lesson",
        "restore": "serve a retired or superseded lesson again",
        "drafts": "list, approve or reject lessons that await approval",
    },
    "Rules": {
        "audit": "show which instructions are enforced, and what keeps being repeated",
        "guard": "list the rules, or check a command or an edit against them",
        "backtest": "show what the rules would have stopped in the past",
        "impact": "show what each lesson has stopped, and how often",
    },
    "Changes": {
        "assess": "file a self-report for the current change",
        "log": "show records beside their commits",
        "commit": "commit the outbox and the changes under .reflect/",
        "check": "validate the whole store",
        "capture": "record an agent's uncommitted work (the Stop script)",
    },
    "Learning": {
        "predict": "state a claim with a confidence, to be checked later",
        "resolve": "say how a prediction or a commit turned out",
        "debrief": "reflect on a mistake or a surprise in a piece of work",
        "outcomes": "find the commits that were reverted or fixed",
        "calibration": "compare stated confidence with what happened",
        "patterns": "show what recurs, and the weaknesses behind it",
        "goals": "list and groom the investigations",
        "curate": "propose lessons to retire or merge",
        "replay": "revisit surprises and violated expectations",
        "cycle": "run the whole learning loop",
        "experiments": "test whether automation has earned its place",
    },
    "Exchange": {
        "import": "draft lessons from instruction files, other tools and history",
        "export": "write the lessons for agents with no hooks, or for another tool",
        "browse": "open the lessons as one HTML page",
        "scan": "read an agent's transcript for lessons",
        "drain": "read the queued conversations",
        "source": "subscribe to another repository's lessons",
        "mcp": "serve the lessons over MCP",
    },
    "Set up": {
        "init": "set up .reflect/ and the hooks",
        "plugin": "write the agent hooks and skills as a plugin",
        "semantic": "rank by meaning too, with a local model",
        "completion": "print shell completion for bash, zsh or fish",
        "doctor": "find and mend a broken set-up",
        "errors": "list and acknowledge failures inside hooks",
        "uninstall": "take the hooks out, and keep the lessons",
        "hook": "run a hook (git and agents call this)",
    },
}
COMMANDS = {name: summary for group in GROUPS.values() for name, summary in group.items()}
# What `git reflect -h` shows. It has to fit one screen.
COMMON = words(
    "recall add risk review status list show edit drafts audit guard backtest impact check cycle "
    "import browse init doctor"
)
# The commands that share a module. The others have their own, so as to start sooner.
FAMILIES = {
    "lookup": "recall list show",
    "lessons": "add edit confirm dispute retire restore",
    "changes": "log commit capture",
    "checks": "check review",
    "learning": "predict resolve debrief replay "
    "outcomes calibration patterns goals curate cycle experiments",
    "exchange": "import export browse source mcp",
    "conversations": "audit backtest impact scan drain",
    "setup": "init plugin semantic completion doctor errors uninstall hook",
}


def dispatch(argv: list[str]) -> int:
    console = Console(sys.stdout)
    if argv[:1] == ["help"]:
        argv = [*argv[1:2], "-h"]
    if not argv or argv[0] in ("-h", "--help", "-a", "--all"):
        console.show(overview(everything="-a" in argv or "--all" in argv))
        return 0
    if argv[0] in ("-V", "--version", "version"):
        console.say(f"reflectgit {__version__}")
        return 0
    if argv[0] not in COMMANDS:
        from difflib import get_close_matches

        close = get_close_matches(argv[0], COMMANDS, 1)
        hint = f"Did you mean `{close[0]}`?" if close else "`git reflect help --all` lists them"
        raise UsageError(f"`{argv[0]}` is not a command", hint)
    parser = parser_for(argv[0])
    args, extra = parser.parse_known_args(argv[1:], Args())
    if extra:  # words on both sides of an option
        args = parser.parse_intermixed_args(argv[1:], Args())
    run, _ = _load(argv[0])
    return run(args, Output(sys.stdout, "json" in args and args.json)) or 0


def parser_for(name: str) -> argparse.ArgumentParser:
    run, description = _load(name)
    parser = argparse.ArgumentParser(
        prog=f"git reflect {name}",
        description=description,
        formatter_class=partial(argparse.RawDescriptionHelpFormatter, width=100),
    )
    vars(run).get("options", Options()).add_to(parser)
    return parser


def overview(everything: bool) -> Iterator[Line]:
    yield "usage: git reflect COMMAND [-h]"
    yield ""
    yield "A team's lessons as versioned files, recalled before the mistake is repeated."
    for title, group in GROUPS.items():
        if names := [name for name in group if everything or name in COMMON]:
            yield from ("", [Styled(title, BOLD)])
            yield from (f"  {name:<12}{group[name]}" for name in names)
    if not everything:
        yield from ("", f"`git reflect help --all` lists all {len(COMMANDS)} commands.")


def _load(name: str) -> tuple[Run, str]:
    """Import a command, and return its function and its help."""
    family = next((family for family, names in FAMILIES.items() if name in names.split()), name)
    module = __import__(f"reflectgit.cli.commands.{family}", fromlist=["*"])
    run = getattr(module, f"run_{name}")
    text = run.__doc__ or ""  # which Python itself unindents from 3.13 on
    return run, text if sys.version_info >= (3, 13) else text.replace("\n    ", "\n")
