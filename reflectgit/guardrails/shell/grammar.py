"""Parse a shell line with tree-sitter-bash, and read its words as the shell would."""

import os
import re
import time
from collections.abc import Mapping
from functools import cache
from importlib.machinery import PathFinder

from tree_sitter import Language, Node, Parser

_CHUNK_BYTES = 1 << 14
_ESCAPE_OR_VARIABLE = r"\\([$`\"\\\n])|\$(\w+)|\$\{(\w+)\}"
# The grammar looks for `{1..9}` with C's `isdigit`, which crashes on a character past U+00FF.
# So a control character goes before such a one, and `source` takes it out again.
_BRACE_BEFORE_WIDE = r"\{[0-9.]*(?=[^\0-\xff])"
_FILLER = "\x80"


def parse(line: str, deadline: float) -> Node:
    """Parse as much as time allows: some lines take the grammar quadratic time."""
    if not line.isascii():
        line = re.sub(_BRACE_BEFORE_WIDE, rf"\g<0>{_FILLER}", line)
    data = line.encode("utf-8", "replace")
    end = len(data)

    def read(offset: int, _: object) -> bytes:
        nonlocal end
        if time.monotonic() > deadline:
            end = min(end, offset)
        return data[offset : min(offset + _CHUNK_BYTES, end)]

    tree = _parser().parse(data if len(data) <= _CHUNK_BYTES else read)
    end, deadline = len(data), float("inf")  # a node's text comes through `read` too
    return tree.root_node


def source(node: Node) -> str:
    return (node.text or b"").decode("utf-8", "replace").replace(_FILLER, "")


def words(node: Node, variables: Mapping[str, str]) -> list[str]:
    """Read one argument, which is several words if it is an unquoted variable."""
    if node.type == "command_name":
        node = node.children[0]
    text = value(node, variables)
    return text.split() if node.type in ("simple_expansion", "expansion") else [text]


def value(node: Node, variables: Mapping[str, str]) -> str:
    """Take the quoting off a word. What only running the line would tell is left as typed."""
    text = source(node)
    if node.type == "concatenation":
        return "".join(value(part, variables) for part in node.children)
    if node.type == "raw_string":
        return text[1:-1]
    if node.type == "ansi_c_string":
        return unescaped(text[2:-1])
    if node.type == "string":
        return expanded(text[1:-1], variables)
    if node.type in ("simple_expansion", "expansion"):
        return expanded(text, variables)
    if node.type != "word":
        return text
    if text.startswith("~") and "\0" not in text:
        text = os.path.expanduser(text)
    return re.sub(r"(?s)\\(.)", r"\1", text) if "\\" in text else text


def expanded(text: str, variables: Mapping[str, str]) -> str:
    """Read the inside of double quotes."""

    def replace(match: re.Match[str]) -> str:
        if match[1]:
            return match[1].strip("\n")
        return variables.get(match[2] or match[3], match[0])

    return re.sub(_ESCAPE_OR_VARIABLE, replace, text) if "$" in text or "\\" in text else text


def unescaped(text: str) -> str:
    """Read the backslash escapes of `printf` and `$'...'` that make lines and quotes."""
    return re.sub(
        r"\\([nt'\"\\])", lambda match: {"n": "\n", "t": "\t"}.get(match[1], match[1]), text
    )


@cache
def _parser() -> Parser:
    # Past the package's `__init__`, whose imports take longer than all the rest of the hook.
    package = PathFinder.find_spec("tree_sitter_bash")
    spec = package and PathFinder.find_spec(
        "tree_sitter_bash._binding", package.submodule_search_locations
    )
    if not spec or not spec.loader or not (binding := spec.loader.create_module(spec)):
        raise ModuleNotFoundError("tree_sitter_bash")
    spec.loader.exec_module(binding)
    return Parser(Language(binding.language()))
