"""Print shell completion for `git reflect` and `git-reflect`.

bash  eval "$(git reflect completion bash)"   in ~/.bashrc
zsh   git reflect completion zsh > ~/.zfunc/_git-reflect   or any folder of $fpath
fish  git reflect completion fish > ~/.config/fish/completions/git-reflect.fish
"""

from argparse import ArgumentParser

import shtab

from reflectgit.cli.command import Args, Output, option
from reflectgit.cli.parser import COMMANDS, parser_for

_PATHS = ("FILE", "PATH", "ANCHOR", "FOLDER", "TRANSCRIPT")
# Git's own completion calls `_git_reflect`. In zsh and fish it finds ours by its name.
_THROUGH_GIT = """
_git_reflect() {
  local skipped=${__git_cmd_idx:-1}
  local COMP_WORDS=(git-reflect "${words[@]:skipped+1}") COMP_CWORD=$((cword - skipped))
  _shtab_git_reflect
}
"""


@option("shell", choices=("bash", "zsh", "fish"))
def run(args: Args, console: Output) -> None:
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
