"""Subscribe to another repository's lessons. They are fetched only by `add` and `sync`.

A source that .reflect/config.toml names under [sources] waits until you `add` it by that name.
This has nothing to do with `predict --source`, or with a lesson's `source` key.
"""

import sys

from reflectgit.authoring import sources
from reflectgit.base.console import YELLOW, Console, Styled, printable
from reflectgit.base.errors import ReflectError, UsageError
from reflectgit.base.text import plural
from reflectgit.cli import options
from reflectgit.cli.command import Args, Output, json_flag, option


@option("action", nargs="?", choices=("list", "add", "sync", "remove"), default="list")
@option("targets", nargs="*", metavar="SOURCE", help="for add, [NAME] URL; otherwise names")
@option("--name", default="", help="what hits will give as their origin")
@json_flag
def run(args: Args, console: Output) -> int:
    repo, failures = args.repo, []
    if (args.action == "add" and len(args.targets) not in (1, 2)) or (
        args.action == "remove" and not args.targets
    ):
        raise UsageError(f"`source {args.action}` needs a source")
    if args.action == "add":
        *given, address = sorted(args.targets, key=lambda word: "/" in word or ":" in word)
        sources.add(repo, address, args.name or "".join(given), _show_progress)
    elif args.action != "list":
        named = [sources.find(repo, name) for name in args.targets]
        for source in named or [source for source in sources.listed(repo) if source.synced]:
            try:
                if args.action == "sync":
                    sources.sync(repo, source, _show_progress)
                else:
                    sources.remove(repo, source)
            except ReflectError as error:
                failures.append(error)
    _show_progress("")
    options.warn(failures)
    _show(sources.listed(repo), console)
    return int(bool(failures))


def _show(listed: list[sources.Source], console: Output) -> None:
    rows = [{**source._asdict(), "synced": source.synced or None} for source in listed]
    console.result({"sources": rows})
    for name, url, synced, lessons in listed:
        waiting = f"waits for your consent: `git reflect source add {name}`"
        state = f"{plural(lessons, 'lesson')}, synced {synced[:10]}" if synced else waiting
        console.say(Styled(name, YELLOW), f"  {url}  {state}")
    if not listed:
        console.say("No sources. Subscribe with `git reflect source add URL`.")


def _show_progress(line: str) -> None:
    if sys.stderr.isatty():
        Console(sys.stderr).write(f"\r{printable(line)[:70]:<70}\r")
