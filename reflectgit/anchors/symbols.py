"""Find the definitions in a source file, with tree-sitter."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from reflectgit.anchors import fingerprints
from reflectgit.base import words

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_ENDINGS = {
    "python": "py pyi pyw",
    "javascript": "js jsx mjs cjs",
    "typescript:language_typescript": "ts mts cts",
    "typescript:language_tsx": "tsx",
    "go": "go",
    "rust": "rs",
    "java": "java",
    "c": "c",
    "cpp": "cc cpp cxx h hh hpp hxx cu",
    "ruby": "rb rake",
}
_GRAMMARS = {end: grammar for grammar, endings in _ENDINGS.items() for end in endings.split()}

# The grammars name their nodes so much alike that one table serves them all.
_FUNCTIONS = words("""
    compact_constructor_declaration constructor_declaration function_declaration
    function_definition function_item generator_function_declaration macro_definition method
    method_declaration method_definition preproc_function_def singleton_method
""")
_CONTAINERS = words("""
    abstract_class_declaration annotation_type_declaration class class_declaration class_definition
    class_specifier enum_declaration enum_item enum_specifier interface_declaration internal_module
    mod_item module namespace_definition record_declaration struct_item struct_specifier trait_item
    type_alias type_alias_declaration type_definition type_item type_spec union_item union_specifier
""")
_VALUES = words("""
    alias_declaration assignment assignment_expression const_item const_spec field_definition
    init_declarator pair preproc_def public_field_definition static_item var_spec
    variable_declarator
""")
# These stand for a name only where nothing defines it.
_DECLARATIONS = words("""
    abstract_method_signature declaration field_declaration function_signature
    function_signature_item method_elem method_signature
""")
_CLOSURES = words("arrow_function function_expression lambda")
_WRAPPERS = words("decorated_definition template_declaration")
_DEEPEST = 60


class Definition(NamedTuple):
    """All that one qualified name stands for in a file: overloads are one definition."""

    names: tuple[str, ...]
    lines: fingerprints.Lines
    text: str

    def __str__(self) -> str:
        return ".".join(self.names)

    @property
    def digest(self) -> str:
        """Hash the text without its own name, so that it is known again under another."""
        return fingerprints.of_passage(re.sub(rf"\b{re.escape(self.names[-1])}\b", "", self.text))


def is_supported(path: str) -> bool:
    return path.rpartition(".")[2].lower() in _GRAMMARS


def parts_of(symbol: str) -> tuple[str, ...]:
    """Split a qualified name. `A::b`, `A#b`, `(*A).b` and `A.b()` give the same parts."""
    bare = re.sub(r"<[^<>]*>|\[[^\[\]]+\]|^\(\*?|\)(?=\.)|\(.*\)$", "", symbol.strip())
    return tuple(filter(None, re.split(r"::|\.|(?<=\w)#", bare))) or (symbol,)


def named(path: str, text: str, symbol: str) -> list[Definition]:
    """List the definitions that a symbol can mean, outermost first."""
    wanted = parts_of(symbol)
    fitting = [d for d in definitions(path, text) if d.names[-len(wanted) :] == wanted]
    return sorted(fitting, key=lambda definition: len(definition.names))


@lru_cache(maxsize=64)
def definitions(path: str, text: str) -> list[Definition]:
    if not is_supported(path):
        return []
    tree = _parser(_GRAMMARS[path.rpartition(".")[2].lower()]).parse(text.encode())
    groups: dict[tuple[str, ...], list[Node]] = {}
    for names, node in _walk(tree.root_node, (), False, 0):
        groups.setdefault(names, []).append(node)
    defined = []
    for names, nodes in groups.items():
        nodes = [node for node in nodes if node.type not in _DECLARATIONS] or nodes
        nodes = [part for node in nodes for part in (*_attributes(node), node)]
        lines = nodes[0].start_point[0] + 1, nodes[-1].end_point[0] + bool(nodes[-1].end_point[1])
        defined.append(Definition(names, lines, "\n".join(map(_text, nodes))))
    return defined


def _attributes(node: "Node") -> list["Node"]:
    """List the TypeScript decorators and Rust attributes that stand above a node."""
    attributes: list[Node] = []
    while (before := node.prev_named_sibling) and before.type in ("decorator", "attribute_item"):
        attributes.insert(0, node := before)
    return attributes


@cache
def _parser(grammar: str) -> "Parser":
    from tree_sitter import Language, Parser

    name, _, entry = grammar.partition(":")
    return Parser(Language(getattr(import_module(f"tree_sitter_{name}"), entry or "language")()))


def _walk(
    parent: "Node", scope: tuple[str, ...], in_function: bool, depth: int
) -> Iterator[tuple[tuple[str, ...], "Node"]]:
    if depth >= _DEEPEST:
        return
    for node in parent.named_children:
        inner = scope
        if node.type == "impl_item":
            inner = (*scope, *parts_of(_text(node.child_by_field_name("type"))))
        elif _defines(node, in_function) and (name := _name(node)):
            inner = (*scope, *name)
            yield inner, parent if parent.type in _WRAPPERS else node
        local = node.type in _FUNCTIONS or node.type in _CLOSURES
        stays_local = in_function and node.type not in _CONTAINERS
        yield from _walk(node, inner, local or stays_local, depth + 1)


def _defines(node: "Node", in_function: bool) -> bool:
    if node.type.endswith("_specifier"):  # `struct S *p` only mentions S
        return node.type in _CONTAINERS and node.child_by_field_name("body") is not None
    if node.type in _VALUES or node.type in _DECLARATIONS:
        value = node.child_by_field_name("value") or node.child_by_field_name("right")
        is_function = value is not None and value.type in _CLOSURES
        if node.type in ("declaration", "field_declaration"):
            inner = node.child_by_field_name("declarator")
            return not in_function and (inner is None or inner.type not in _VALUES)
        return is_function or (not in_function and node.type != "pair")
    return node.type in _FUNCTIONS or node.type in _CONTAINERS


def _name(node: "Node") -> tuple[str, ...]:
    fields = ("name", "declarator", "left", "key", "property")
    name = next(filter(None, map(node.child_by_field_name, fields)), None)
    while name is not None and name.type.endswith("_declarator") and name.named_children:
        name = name.child_by_field_name("declarator") or name.named_children[0]
    if name is None or name.type.endswith(("pattern", "pattern_list", "subscript")):
        return ()
    receiver = re.search(r"(\w+)(?:\[.*\])?\s*\)$", _text(node.child_by_field_name("receiver")))
    parts = tuple(part for part in parts_of(_text(name)) if part != "prototype")
    return (receiver[1], *parts) if receiver else parts


def _text(node: "Node | None") -> str:
    return (node.text or b"").decode("utf-8", "replace") if node else ""
