"""Find a repository and run git in it, so that no setting of the user's changes what we read."""

import os
import sys
from collections.abc import Container
from contextlib import suppress
from functools import cached_property
from io import BufferedReader
from itertools import pairwise
from typing import Any

from reflectgit.base import NotARepositoryError, ReflectError
from reflectgit.git.process import CHUNK_BYTES, Done, Process, complaint, failure, git_text, run_git

# Git hands these to hooks. They may be relative, and they must not reach another repository.
LOCATING_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_OBJECT_VARIABLES = ("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES")

# Any other `GIT_*` variable is dropped. These say who the user is, where git and its config are,
# and how to reach a remote.
_PASSING_PREFIXES = (
    *("GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_EDITOR", "GIT_REFLOG_ACTION"),
    *("GIT_EXEC_PATH", "GIT_CONFIG_", "GIT_CEILING_DIRECTORIES", "GIT_DISCOVERY_"),
    *("GIT_SSH", "GIT_SSL_", "GIT_HTTP_", "GIT_PROXY_", "GIT_ASKPASS", "GIT_TERMINAL_PROMPT"),
    *("GIT_ALLOW_PROTOCOL", "GIT_NO_LAZY_FETCH", "GIT_LFS_", "GIT_TEST_ASSUME_DIFFERENT_OWNER"),
)
# Git's defaults for the settings that change output which we parse.
_FIXED_CONFIG = (
    *("color.ui=never", "color.diff=never", "color.grep=never", "color.status=never"),
    *("diff.noPrefix=false", "diff.mnemonicPrefix=false", "diff.srcPrefix=a/", "diff.dstPrefix=b/"),
    *("diff.relative=false", "diff.interHunkContext=0", "diff.suppressBlankEmpty=false"),
    *("diff.submodule=short", "core.bigFileThreshold=512m", "i18n.logOutputEncoding=UTF-8"),
    *("log.showSignature=false", "log.follow=false", "log.showRoot=true", "log.decorate=false"),
    *("grep.lineNumber=false", "grep.column=false", "grep.patternType=basic"),
)
_PROGRAMS = (
    r"^(core\.fsmonitor|filter\..*|hook\..*\.event|diff\.(external|.*\.(textconv|command)))$"
)


class Repo:
    """One work tree. Paths given to and read from it are relative to `root`, with slashes."""

    def __init__(self, start: str | os.PathLike[str] = ".", *, inherit: bool = True) -> None:
        """Find the work tree around `start`. Without `inherit`, ignore `GIT_DIR` and its kin."""
        self.cwd = os.path.realpath(start)
        self.env = git_environment(inherit=inherit)
        self.databases: dict[str, Any] = {}  # the open ones, which close with this object

        # A clone can hold a folder that looks like a bare repository, with a config of its own.
        asked = (
            *("-c", "safe.bareRepository=explicit", "rev-parse", "--show-toplevel"),
            *("--absolute-git-dir", "--git-common-dir", "--show-object-format"),
            *("-q", "--verify", "HEAD"),
        )
        done = run_git(asked, self.cwd, self.env)
        lines = git_text(done.stdout).split("\n")[:-1]
        if len(lines) < 4:
            reason = complaint(done)
            why = "" if reason.startswith("not a git repository") else f" ({reason})"
            hint = "Change to a repository's work tree, or run `git init`"
            if advice := git_text(done.stderr).partition("git config --global")[2].strip():
                hint = f"If you trust its owner, run `git config --global {advice}`"
            raise NotARepositoryError(f"not a git repository: {self.cwd}{why}", hint)
        self.root, self.git_dir = os.path.normpath(lines[0]), os.path.normpath(lines[1])
        self.common_dir = os.path.realpath(os.path.join(self.cwd, lines[2]))
        if index := self.env.get("GIT_INDEX_FILE"):
            self.env["GIT_INDEX_FILE"] = self.path(index)
        self.hash_name = lines[3]
        self.head = lines[4] if len(lines) > 4 else ""  # empty before the first commit

    def attempt(self, *args: str, stdin: bytes = b"") -> Done:
        return run_git(args, self.root, self.env, stdin)

    def run(self, *args: str, stdin: bytes = b"") -> bytes:
        done = self.attempt(*args, stdin=stdin)
        if done.returncode:
            raise failure(args, done)
        return done.stdout

    def offline(self) -> "Repo":
        """Copy this, so that git does not fetch the objects that a partial clone lacks."""
        other = object.__new__(Repo)
        vars(other).update(vars(self), env=self.env | {"GIT_NO_LAZY_FETCH": "1"})
        return other

    def run_no_configured_program(self) -> None:
        """Keep git from starting what this repository's own config names, or from fetching.

        An agent can make a repository inside its sandbox, and save a draft there from outside it.
        """
        listed = self.ask("config", "-z", "--show-scope", "--name-only", "--get-regexp", _PROGRAMS)
        words = listed.split("\0")
        keys = [key for scope, key in pairwise(words) if scope in ("local", "worktree")]
        if odd := next((key for key in keys if "'" in key or "=" in key), ""):
            raise ReflectError(f"git's setting {odd} cannot be switched off", "Rename it")
        blank = (f"core.hooksPath={os.devnull}", *(f"{key}=" for key in keys))
        self.env["GIT_CONFIG_PARAMETERS"] += "".join(f" '{setting}'" for setting in blank)
        self.env |= {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}

    def stream(self, *args: str) -> BufferedReader:
        """Open long output as a file. If git fails, reading to the end raises `GitError`."""
        return BufferedReader(self.start(*args), CHUNK_BYTES)

    def start(self, *args: str) -> Process:
        """Have git work, with no input, while we do something else."""
        git = Process(args, self.root, self.env)
        git.send(b"", last=True)
        return git

    def ask(self, *args: str) -> str:
        """Return the answer to a question, which is empty if git has none."""
        done = self.attempt(*args)
        return "" if done.returncode else git_text(done.stdout).rstrip("\n")

    def fields(self, *args: str, stdin: bytes = b"") -> list[str]:
        """Split the output of a command that is run with `-z`."""
        return git_text(self.run(*args, stdin=stdin)).split("\0")[:-1]

    def path(self, relative: str) -> str:
        return os.path.join(self.root, relative.replace("/", os.sep))

    def relative(self, typed: str) -> str:
        """Spell a typed path from the root.

        It is read from the current folder, unless it only makes sense from the root.
        """
        first = typed.replace(os.sep, "/").partition("/")[0]
        here = os.path.lexists(os.path.join(self.cwd, first))
        start = self.root if not here and os.path.lexists(self.path(first)) else self.cwd
        full = os.path.normpath(os.path.join(start, typed))
        if not (full + os.sep).startswith(self.root + os.sep):
            full = os.path.realpath(full)
        inside = self.from_root(in_gits_spelling(full, self.root))
        return f"{inside}/" if typed.endswith(("/", os.sep)) else inside

    def from_root(self, file: str) -> str:
        """Spell a file from the root, with slashes. On another drive it stays absolute."""
        try:
            return os.path.relpath(file, self.root).replace(os.sep, "/")
        except ValueError:
            return file.replace(os.sep, "/")

    def has_state(self, *names: str) -> bool:
        """Whether git keeps one of these files, such as `MERGE_HEAD`, for this work tree."""
        if any(os.path.exists(os.path.join(self.git_dir, name)) for name in names):
            return True
        refs = [name for name in names if name in ("CHERRY_PICK_HEAD", "REVERT_HEAD")]
        in_reftable = os.path.isdir(os.path.join(self.common_dir, "reftable"))
        return in_reftable and any(self.ask("rev-parse", "-q", "--verify", ref) for ref in refs)

    @property
    def rebasing(self) -> bool:
        return self.has_state("rebase-merge", "rebase-apply")

    @property
    def ignores_case(self) -> bool:
        """Whether the work tree's file system takes `A` and `a` for one name."""
        return os.path.lexists(self.path(".GIT"))

    @property
    def sparse(self) -> bool:
        return self.has_state("info/sparse-checkout")

    @cached_property
    def branch(self) -> str:
        """The current branch, or the one being rebased. Empty on a detached HEAD."""
        ref = _small_file(os.path.join(self.git_dir, "HEAD")).removeprefix("ref: ")
        # Mostly it names a file that holds the commit, which spares a hook a run of git.
        if not self.head or _small_file(os.path.join(self.common_dir, ref)) != self.head:
            ref = self.ask("symbolic-ref", "-q", "HEAD")
        for folder in ("rebase-merge", "rebase-apply"):
            if not ref and self.has_state(f"{folder}/head-name"):
                with open(os.path.join(self.git_dir, folder, "head-name"), "rb") as file:
                    ref = git_text(file.read()).strip()
        return ref.removeprefix("refs/heads/") if ref.startswith("refs/heads/") else ""

    @cached_property
    def worktree(self) -> str:
        """Git's name for a linked work tree. The main one's is empty."""
        folder, name = os.path.split(self.git_dir)
        is_linked = os.path.basename(folder) == "worktrees" and name != ".git"
        return name.encode("utf-8", "replace").decode() if is_linked else ""

    @cached_property
    def name(self) -> str:
        """The clone's name, which is the same in every worktree."""
        folder, leaf = os.path.split(self.common_dir)
        return os.path.basename(folder) if leaf.startswith(".") else leaf.removesuffix(".git")

    @cached_property
    def project(self) -> str:
        """The name that every clone shares: the end of its remote's address, if it has a remote."""
        listed = self.ask("config", "--local", "--get-regexp", r"^remote\..*\.url$").splitlines()
        first = min(listed, key=lambda line: not line.startswith("remote.origin."), default="")
        address = first.partition(" ")[2].partition("?")[0].rstrip("/\\").removesuffix(".git")
        for separator in "\\:@":
            address = address.replace(separator, "/")
        return address.rstrip("/.").rpartition("/")[2] or self.name

    @cached_property
    def empty_tree(self) -> str:
        return self.run("hash-object", "-t", "tree", "--stdin").decode().strip()


def work_trees_around(folder: str, known: Container[str] = ()) -> list[str]:
    """List, without git, the work tree that a folder is in and those that it is a submodule of.

    The `known` folders count as work trees. Outside any, it is the root of the file system.
    """
    found: list[str] = []
    while True:
        is_marked = os.path.exists(os.path.join(folder, ".git"))
        if folder in known or (is_marked and os.path.isfile(f"{git_folders(folder)[0]}/HEAD")):
            if found and not _has_submodule(folder, found[-1]):
                return found
            found.append(folder)
        if folder == (folder := os.path.dirname(folder)):
            return found or [folder]


def git_folders(root: str) -> tuple[str, str]:
    """Name a work tree's own git folder and its clone's, which need not exist."""
    own = os.path.join(root, ".git")
    own = os.path.join(root, _small_file(own).removeprefix("gitdir: ") or ".git")
    return own, os.path.join(own, _small_file(os.path.join(own, "commondir")))


def _has_submodule(root: str, folder: str) -> bool:
    lines = _small_file(os.path.join(root, ".gitmodules")).splitlines()
    settings = ([part.strip(' \t"') for part in line.split("=", 1)] for line in lines)
    return ["path", os.path.relpath(folder, root).replace(os.sep, "/")] in settings


def _small_file(file: str) -> str:
    with suppress(OSError):
        if os.path.isfile(file):
            with open(file, "rb") as opened:
                return git_text(opened.read(1 << 20)).strip()
    return ""


def git_environment(*, inherit: bool = False) -> dict[str, str]:
    """Build the environment. With `inherit`, git works on the repository that ours names."""
    env = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_PASSING_PREFIXES)
    }
    for name in (*LOCATING_VARIABLES, *_OBJECT_VARIABLES) if inherit else ():
        if value := os.environ.get(name):
            # Git reads a relative index or list of alternates from the top of the work tree.
            as_given = name in ("GIT_INDEX_FILE", "GIT_ALTERNATE_OBJECT_DIRECTORIES")
            env[name] = value if as_given else os.path.abspath(value)
    # This is how git passes `-c` on, and the last value wins over every other source.
    fixed = " ".join(f"'{setting}'" for setting in _FIXED_CONFIG)
    env["GIT_CONFIG_PARAMETERS"] = f"{env.get('GIT_CONFIG_PARAMETERS', '')} {fixed}".lstrip()
    return env | {"GIT_OPTIONAL_LOCKS": "0", "LANGUAGE": "C"}


def in_gits_spelling(file: str, root: str) -> str:
    """Undo another case or form of accent in an absolute path, on systems that allow one."""
    if sys.platform in ("darwin", "win32"):
        from reflectgit.base.spelling import as_stored

        file = as_stored(file, root)
    return file
