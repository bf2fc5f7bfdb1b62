"""Serve recall, add (as a draft), feedback, assess and risk over MCP, on stdin and stdout.

It needs the `mcp` extra. A client's entry for it: {"command": "git-reflect", "args": ["mcp"]}
"""

from importlib.util import find_spec

from reflectgit.base.errors import ReflectError
from reflectgit.cli.command import Args, Output


def run(args: Args, console: Output) -> None:
    if find_spec("mcp") is None:
        raise ReflectError(
            "the MCP SDK is not installed", "Reinstall reflectgit with its [mcp] extra"
        )
    from reflectgit.mcp import server

    server.run()
