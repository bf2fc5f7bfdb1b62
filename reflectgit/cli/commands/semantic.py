"""Rank by meaning as well as by words, with a local embedding model. It needs the `semantic` extra.

`setup` downloads the model, once, and is the only thing that ever does. After it, recall and
duplicate detection use the model in all your repositories; agents' hooks do only with --hooks.
"""

from reflectgit.cli.command import Args, Output, flag, json_flag, option
from reflectgit.search import semantic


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
def run(args: Args, console: Output) -> None:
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
