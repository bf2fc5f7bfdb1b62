"""Rank by meaning as well as by words, with a local embedding model. It needs the `semantic` extra.

`setup` downloads the model, once, and is the only thing that ever does. After it, recall and
duplicate detection use the model in all your repositories; agents' hooks do only with --hooks.
"""

from argparse import ArgumentParser, Namespace

from reflectgit.base.console import Console
from reflectgit.cli import options
from reflectgit.search import semantic


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("action", nargs="?", choices=("status", "setup", "off"), default="status")
    default = semantic.DEFAULT_MODEL
    add(
        "model",
        nargs="?",
        default=default,
        metavar="MODEL",
        help=f"a Hugging Face name or a folder ({default})",
    )
    add("--hooks", action="store_true", help="use it in agents' hooks too, which slows each prompt")
    options.json_flag(parser)


def run(args: Namespace, console: Console) -> None:
    if args.action == "setup":
        semantic.set_up(args.model, args.hooks)
    elif args.action == "off":
        semantic.switch_off()
    choice = semantic.chosen()
    if args.json:
        console.json(
            {"model": choice.name or None, "ready": not choice.obstacle, "hooks": choice.hooks}
        )
    elif choice.obstacle:
        console.say(f"Recall ranks by words alone: {choice.obstacle}.")
    else:
        console.say(f"Recall uses {choice.name}{', in hooks too' if choice.hooks else ''}.")
