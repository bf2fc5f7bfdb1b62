"""Parse a shell line with tree-sitter-bash, and walk it for what it runs and what it writes."""

import os
import re
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder

from tree_sitter import Language, Node, Parser

from reflectgit.lesson.command_pattern import program_name
from reflectgit.rules.shell import programs, runs
from reflectgit.rules.shell.runs import Run, Target
from reflectgit.store import files

_SECONDS = 2.0
_DEEPEST = 60
_LOOP_VALUES = 10
_SEQUENCES = ("program", "compound_statement", "do_group")
_SUBSHELLS = ("subshell", "command_substitution", "process_substitution")
_WRITING_REDIRECTS = (">", ">>", ">|", "&>", "&>>", ">&")
_CHANGE_FOLDER = ("cd", "pushd", "set-location", "push-location", "sl", "chdir")
_GO_BACK = ("popd", "pop-location")
_WINDOWS_SHELLS = ("powershell", "pwsh", "cmd", "invoke-expression", "iex")

_FILE_BYTES = 1 << 22
_CHUNK_BYTES = 1 << 14
_ESCAPE_OR_VARIABLE = r"\\([$`\"\\\n])|\$(\w+)|\$\{(\w+)\}"
# The grammar looks for `{1..9}` with C's `isdigit`, which crashes on a character past U+00FF.
# So a control character goes before such a one, and `_source` takes it out again.
_BRACE_BEFORE_WIDE = r"\{[0-9.]*(?=[^\0-\xff])"
_FILLER = "\x80"


class Script:
    """What a line that starts in `folder` runs, writes and reads. Of a huge one, what time allows.

    Each method walks a part of the syntax tree. It is given the runs known to have succeeded before
    that part, as a set of bits, and returns those known to have succeeded if the part does.
    """

    def __init__(
        self, line: str, folder: str, root: str, powershell: bool = False, reads_files: bool = True
    ) -> None:
        if sys.platform == "win32":  # where a client's "Bash" may be either shell
            from reflectgit.rules.shell.powershell import is_likely

            powershell = powershell or is_likely(line)
        self.proven = 0  # the runs that succeeded if the whole line did, as in `Run.after`
        self.runs: list[Run] = []
        self.targets: list[Target] = []
        self.reads: list[str] = []
        self._folder = self._last_folder = folder
        self._root, self._powershell, self._reads_files = root, powershell, reads_files
        self._variables = {"HOME": os.path.expanduser("~"), "PWD": folder}
        self._settings: frozenset[str] = frozenset()  # of `set`
        self._assured = 0  # the shell would have exited, had one of these failed
        self._stdin = self._printed = ""  # where the line spells them out
        self._piped: Run | None = None  # the run whose output is the next command's input
        self._generates = False  # whether the last command printed a program's own output
        self._wrappers: tuple[Run, ...] = ()
        self._exported: tuple[str, ...] = ()
        self._depth = 0
        self._parsed_by = time.monotonic() + _SECONDS
        with suppress(TimeoutError):
            self.proven = self._line(line, 0)

    def _line(self, text: str, known: int) -> int:
        if self._powershell:
            from reflectgit.rules.shell.powershell import respelled

            text = respelled(text)
        return self._visit(_parse(text, self._parsed_by), known)

    def _visit(self, node: Node, known: int, redirects: Sequence[Node] = ()) -> int:
        if time.monotonic() > self._parsed_by + _SECONDS:
            raise TimeoutError
        if self._depth > _DEEPEST:
            return known
        self._depth += 1
        proven = self._by_type(node, known | self._assured, redirects)
        self._depth -= 1
        return proven

    def _by_type(self, node: Node, known: int, redirects: Sequence[Node]) -> int:
        # The grammar hangs the redirections of `a && b > f` on the whole list.
        if node.type == "redirected_statement" and (body := node.child_by_field_name("body")):
            own = [child for child in node.named_children if child != body]
            return self._visit(body, known, [*own, *redirects])
        if node.type in ("command", "redirected_statement"):
            return self._command(node, known, redirects)
        if node.type == "list":
            return self._list(node, known, redirects)
        if node.type == "pipeline":
            return self._pipeline(node.named_children, known, redirects)
        written, proven = self._write(redirects, ""), known
        if node.type in _SEQUENCES:
            proven = self._sequence(node.children, known)
        elif node.type in _SUBSHELLS:
            before = self._folder, self._settings, self._assured, self._exported
            proven = self._sequence(node.children, known)
            self._folder, self._settings, self._assured, self._exported = before
        else:
            self._compound(node, known)
            if node.type == "declaration_command" and node.children[0].type == "export":
                self._exported += self._assigned(node.children)
        self._mark_generated(written)
        return proven

    def _compound(self, node: Node, known: int) -> None:
        """Walk any other part, whose success says nothing of the commands in it."""
        if node.type in ("variable_assignment", "for_statement"):
            name = _source(node.named_children[0])
            for value in node.children_by_field_name("value")[:_LOOP_VALUES]:
                self._variables[name] = _value(value, self._variables)
                if body := node.child_by_field_name("body"):
                    self._visit(body, known)
        passed, assured = known, self._assured
        for index, child in enumerate(node.children):
            if node.type == "if_statement" and node.field_name_for_child(index) == "condition":
                passed = self._visit(child, known) if child.is_named else passed
            elif child.child_count:
                is_other_branch = child.type in ("else_clause", "elif_clause")
                self._visit(child, known if is_other_branch else passed)
        self._assured = assured

    def _sequence(self, nodes: Sequence[Node], known: int) -> int:
        proven = known
        for node in nodes:
            if node.type == "&":
                proven = known
            elif node.is_named and node.type != "comment":
                if "errexit" in self._settings:
                    self._assured |= proven
                proven = self._visit(node, known)
        return proven

    def _list(self, node: Node, known: int, redirects: Sequence[Node]) -> int:
        links = []  # unrolled, since a long list is a deep tree
        while node.type == "list":
            node, operator, right, *_ = (each for each in node.children if each.type != "comment")
            links.append((operator.type, right))
        proven = self._visit(node, known)
        while links:
            operator_type, right = links.pop()
            proven = self._linked(operator_type, right, known, proven, () if links else redirects)
        return proven

    def _linked(
        self, operator: str, right: Node, known: int, proven: int, redirects: Sequence[Node] = ()
    ) -> int:
        if operator == "&&":
            return self._visit(right, proven, redirects)
        self._visit(right, known, redirects)
        if self.runs and self.runs[-1].program == "exit" and self.runs[-1].arguments != ("0",):
            self._assured |= proven
            return proven
        return known

    def _pipeline(self, nodes: Sequence[Node], known: int, redirects: Sequence[Node] = ()) -> int:
        proven = known
        for index, node in enumerate(nodes, 1):
            last = self._visit(node, known, redirects if index == len(nodes) else ())
            proven = proven | last if "pipefail" in self._settings else last
            self._stdin = self._printed if index < len(nodes) else ""
            self._piped = self.runs[-1] if index < len(nodes) and self.runs else None
        return proven

    def _command(self, node: Node, known: int, redirects: Sequence[Node]) -> int:
        stdin, piped, self._stdin, self._piped = self._stdin, self._piped, "", None
        is_fed = bool(piped) and self._generates
        parts = [*node.named_children, *redirects]
        documents = [part for part in parts if part.type == "heredoc_redirect"]
        for document in documents:
            parts += document.children_by_field_name("redirect")
            parts += document.children_by_field_name("argument")
        words: list[str] = []
        end = -1  # of the last word
        for part in parts:
            if part.type in ("heredoc_redirect", "herestring_redirect"):
                stdin = self._document(part, known)
                continue
            if part.child_count:
                self._visit(part, known)  # for its substitutions
            if part.type == "file_redirect":  # the grammar takes the words after it for its own
                for extra in part.children_by_field_name("destination")[1:]:
                    words += _words(extra, self._variables)
            elif part.type not in ("variable_assignment", "comment"):
                own, gap = _words(part, self._variables), part.start_byte - end
                # The grammar ends a word at some backslashes, as in `n'p'\m` or before a new line.
                if own and words and (gap == 0 or (gap == 2 and not part.start_point[1])):
                    own[0] = words.pop() + own[0]
                words += own
                end = part.end_byte
        stdin = self._input(parts, words, piped) or stdin
        written = self._write(parts, printed := _printed(words, stdin))
        exported, self._exported = self._exported, self._exported + self._assigned(parts)
        proven = self._run(words, known, stdin)
        self._exported, self._printed = exported, printed
        copies = not words or self.runs[-1].program in programs.COPY_TEXT
        # PowerShell's expressions and cmdlets only pass text on.
        copies = copies or (self._powershell and not self.runs[-1].program.isalnum())
        self._generates = not (documents or printed) and (is_fed or not copies)
        # What `tee` writes is whatever it is fed.
        self._mark_generated(range(written.start, len(self.targets)) if is_fed else written)
        for document in documents:
            proven = self._after_document(document, known, proven)
        return proven

    def _input(self, parts: Sequence[Node], words: list[str], piped: Run | None) -> str:
        """Note the files that a command takes as input, and give the input where it matters."""
        given = [self._absolute(file) for _, file in self._redirected(parts, ("<",))]
        self.reads += given
        if given and words[:1] in (["git"], ["gh"], ["patch"]):
            return self._text_in(given[-1])
        return runs.listed(piped) if piped and words[:1] == ["xargs"] else ""

    def _document(self, node: Node, known: int) -> str:
        """Read a here-document or a here-string."""
        if node.type == "herestring_redirect":
            self._compound(node, known)
            return _value(node.children[-1], self._variables)
        for body in node.children:
            if body.type == "heredoc_body":
                self._compound(body, known)
                return _source(body)
        return ""

    def _after_document(self, node: Node, known: int, proven: int) -> int:
        """Walk the rest of a here-document's first line, which the grammar puts inside it."""
        for child in node.children:
            if child.type == "pipeline":
                self._stdin = self._printed
                proven = self._pipeline(child.named_children, known)
        operator, right = map(node.child_by_field_name, ("operator", "right"))
        return self._linked(operator.type, right, known, proven) if operator and right else proven

    def _run(self, words: Sequence[str], known: int, stdin: str, depth: int = 0) -> int:
        if not words or depth > _DEEPEST:
            return known
        program, given = program_name(words[0]), tuple(words[1:])
        program = program.lower() if self._powershell else program
        wrapped = runs.wrapped(program, given, stdin)
        own = wrapped.own_arguments if wrapped else len(given)
        run = Run(program, given, own, self._folder, known, self._wrappers, self._exported)
        if (file := runs.input_file(run)) not in ("", "-"):
            stdin = self._text_in(file)
        run = run._replace(text=stdin)
        self.reads += map(self._absolute, runs.reads(run))
        targets = runs.targets
        if self._powershell:
            from reflectgit.rules.shell import powershell

            targets = powershell.targets if program in powershell.CMDLETS else targets
            if started := powershell.started(program, given):
                wrapped = runs.Wrapped(len(given), [started], passes_status=False)
        self._add(targets(run, stdin))
        proven = inner = known | 1 << len(self.runs)
        self.runs.append(run)
        self._obey(run)
        if wrapped is None:
            return proven
        self._wrappers += (run,)
        for command in wrapped.commands:
            inner |= self._run(command, known, stdin, depth + 1)
        if wrapped.line:
            before = self._folder, self._settings, self._assured
            outer, self._powershell = self._powershell, program in _WINDOWS_SHELLS
            inner |= self._line(wrapped.line, known)
            self._powershell = outer
            if program != "eval":
                self._folder, self._settings, self._assured = before
        self._wrappers = run.wrappers
        return inner if wrapped.passes_status else proven

    def _obey(self, run: Run) -> None:
        """Follow the shell's own commands that change how the rest of the line is read."""
        if run.program in (*_CHANGE_FOLDER, *_GO_BACK):
            named = [word for word in run.arguments if word[:1] != "-" and word != "/d"]
            goes_back = run.program in _GO_BACK or run.arguments == ("-",)
            wanted = self._last_folder if goes_back else (*named, self._variables["HOME"])[0]
            self._last_folder, self._folder = self._folder, self._absolute(wanted)
            self._variables["PWD"] = self._folder
        elif run.program == "set" and run.arguments:
            named = [word for word in run.arguments if word in ("errexit", "pipefail")]
            named += ["errexit" for word in run.arguments if word[:1] in "-+" and "e" in word]
            self._settings = self._settings.difference(named)
            if run.arguments[0].startswith("-"):
                self._settings = self._settings.union(named)

    def _assigned(self, parts: Sequence[Node]) -> tuple[str, ...]:
        assignments = (part.children for part in parts if part.type == "variable_assignment")
        return tuple("".join(_value(each, self._variables) for each in one) for one in assignments)

    def _redirected(self, parts: Sequence[Node], kinds: Sequence[str]) -> Iterator[tuple[str, str]]:
        """Yield the operator and the file of each redirection of some kinds."""
        for part in parts:
            if part.type == "file_redirect" and (to := part.child_by_field_name("destination")):
                operator = next((child.type for child in part.children if not child.is_named), "")
                if operator in kinds and (operator, to.type) != (">&", "number"):
                    yield operator, _value(to, self._variables)

    def _write(self, parts: Sequence[Node], printed: str) -> range:
        """Add the files that output is sent to, and give their positions among the targets."""
        start, sent = len(self.targets), self._redirected(parts, _WRITING_REDIRECTS)
        self._add(Target(to, "append" if ">>" in op else "replace", printed) for op, to in sent)
        return range(start, len(self.targets))

    def _mark_generated(self, positions: range) -> None:
        for at in positions if self._generates else ():
            if self.targets[at].how in ("append", "replace") and not self.targets[at].text:
                self.targets[at] = self.targets[at]._replace(is_generated=True)

    def _text_in(self, typed: str) -> str:
        """Read a file as this line would have left it by now."""
        path = self._absolute(typed)
        text = files.text_if_readable(path, _FILE_BYTES) if self._reads_files else ""
        for target in (each for each in self.targets if each.path == path):
            text = text + target.text if target.how == "append" else target.text
        return text

    def _add(self, targets: Iterable[Target]) -> None:
        for target in (each for each in targets if each.path):
            path = self._absolute(target.path)
            self.targets.append(target._replace(path=path, runs_before=len(self.runs)))

    def _absolute(self, path: str) -> str:
        if self._powershell:
            path = path.replace("\\", "/")
        elif sys.platform == "win32":  # Git Bash's name for a drive
            path = re.sub(r"^/([A-Za-z])(?:/|$)", r"\1:/", path)
        path = path.replace("$(pwd)", self._folder)
        path = path.replace("$(git rev-parse --show-toplevel)", self._root)
        return os.path.normpath(os.path.join(self._folder, path))


def _printed(words: Sequence[str], stdin: str) -> str:
    """Return what a command prints, where that is plain from its words."""
    program, *given = words or [""]
    if program.lower() in ("echo", "write-output"):
        text = " ".join(word for word in given if word not in ("-e", "-n", "-E"))
        return f"{_unescaped(text) if '-e' in given else text}\n"
    if program == "printf":
        return "\n".join(map(_unescaped, given))
    return stdin if program in ("cat", "tee") else ""


def _parse(line: str, deadline: float) -> Node:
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


def _source(node: Node) -> str:
    return (node.text or b"").decode("utf-8", "replace").replace(_FILLER, "")


def _words(node: Node, variables: Mapping[str, str]) -> list[str]:
    """Read one argument, which is several words if it is an unquoted variable."""
    if node.type == "command_name":
        node = node.children[0]
    text = _value(node, variables)
    return text.split() if node.type in ("simple_expansion", "expansion") else [text]


def _value(node: Node, variables: Mapping[str, str]) -> str:
    """Take the quoting off a word. What only running the line would tell is left as typed."""
    text = _source(node)
    if node.type == "concatenation":
        return "".join(_value(part, variables) for part in node.children)
    if node.type == "raw_string":
        return text[1:-1]
    if node.type == "ansi_c_string":
        return _unescaped(text[2:-1])
    if node.type in ("string", "simple_expansion", "expansion"):
        return _expanded(text[1:-1] if node.type == "string" else text, variables)
    if node.type != "word":
        return text
    if text.startswith("~") and "\0" not in text:
        text = os.path.expanduser(text)
    return re.sub(r"(?s)\\(.)", r"\1", text) if "\\" in text else text


def _expanded(text: str, variables: Mapping[str, str]) -> str:
    """Read the inside of double quotes."""

    def replace(match: re.Match[str]) -> str:
        return match[1].strip("\n") if match[1] else variables.get(match[2] or match[3], match[0])

    return re.sub(_ESCAPE_OR_VARIABLE, replace, text) if "$" in text or "\\" in text else text


def _unescaped(text: str) -> str:
    """Read the backslash escapes of `printf` and `$'...'` that make lines and quotes."""
    controls = {"n": "\n", "t": "\t"}
    return re.sub(r"\\([nt'\"\\])", lambda match: controls.get(match[1], match[1]), text)


@cache
def _parser() -> Parser:
    # Past the package's `__init__`, whose imports take longer than all the rest of the hook.
    package = PathFinder.find_spec("tree_sitter_bash")
    folders = package.submodule_search_locations if package else []
    spec = PathFinder.find_spec("tree_sitter_bash._binding", folders)
    if not spec or not spec.loader or not (binding := spec.loader.create_module(spec)):
        raise ModuleNotFoundError("tree_sitter_bash")
    spec.loader.exec_module(binding)
    return Parser(Language(binding.language()))
