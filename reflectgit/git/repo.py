"""Find a repository and run git in it."""

import os
import sys
from functools import cached_property

from reflectgit.base.errors import GitError, NotARepositoryError, ReflectError
from reflectgit.git.environment import LOCATING_VARIABLES as LOCATING_VARIABLES
from reflectgit.git.environment import git_environment
from reflectgit.git.process import Done, git_text, run_git

_LINE_TOO_LONG = 206


def spawn(args: tuple[str, ...], cwd: str, env: dict[str, str], stdin: bytes = b"") -> Done:
    if os.name == "nt":  # or a `git.exe` in a cloned folder would be found first
        os.environ["NoDefaultCurrentDirectoryInExePath"] = "1"  # noqa: SIM112
    if not os.path.isdir(cwd):
        raise NotARepositoryError(f"the folder {cwd} does not exist")
    try:
        return run_git(args, cwd, env, stdin)
    except (FileNotFoundError, NotADirectoryError) as error:
        if getattr(error, "winerror", 0) == _LINE_TOO_LONG:
            raise GitError("too many paths for one command on Windows", "Name fewer") from None
        raise ReflectError("git was not found on PATH", "Install git 2.30 or newer") from None


def complaint(done: Done) -> str:
    """Git's own reason for failing, on one line."""
    lines = git_text(done.stderr).strip().splitlines()
    reasons = [line for line in lines if line.startswith(("fatal:", "error:"))] or lines[-1:]
    reason = reasons[0] if reasons else f"exit status {done.returncode}"
    return reason.removeprefix("fatal: ").removeprefix("error: ").rstrip(".")


def in_gits_spelling(file: str, root: str) -> str:
    """Undo another case or form of accent in an absolute path, on systems that allow one."""
    if sys.platform in ("darwin", "win32"):
        from reflectgit.base.spelling import as_stored

        file = as_stored(file, root)
    return file


class Repo:
    """One work tree. Paths given to and read from it are relative to `root`, with slashes."""

    def __init__(self, start: str | os.PathLike[str] = ".", *, inherit: bool = True) -> None:
        """Find the work tree around `start`. Without `inherit`, ignore `GIT_DIR` and its kin."""
        self.cwd = os.path.realpath(start)
        self.env = git_environment(inherit=inherit)

        # A clone can hold a folder that looks like a bare repository, with a config of its own.
        asked = (
            *("-c", "safe.bareRepository=explicit", "rev-parse", "--show-toplevel"),
            *("--absolute-git-dir", "--git-common-dir", "--show-object-format"),
            *("-q", "--verify", "HEAD"),
        )
        done = spawn(asked, self.cwd, self.env)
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
        return spawn(args, self.root, self.env, stdin)

    def run(self, *args: str, stdin: bytes = b"") -> bytes:
        done = self.attempt(*args, stdin=stdin)
        if done.returncode:
            command = next(arg for arg in args if arg[0] != "-" and "=" not in arg)
            raise GitError(f"git {command} failed: {complaint(done)}")
        return done.stdout

    def ask(self, *args: str) -> str:
        """The answer to a question that may have none, in which case it is empty."""
        done = self.attempt(*args)
        return "" if done.returncode else git_text(done.stdout).rstrip("\n")

    def fields(self, *args: str, stdin: bytes = b"") -> list[str]:
        """The output of a command run with `-z`."""
        return git_text(self.run(*args, stdin=stdin)).split("\0")[:-1]

    def path(self, relative: str) -> str:
        return os.path.join(self.root, relative.replace("/", os.sep))

    def relative(self, typed: str) -> str:
        """A typed path as seen from the root. It starts in the current folder, unless it only
        makes sense from the root."""
        first = typed.replace(os.sep, "/").partition("/")[0]
        here = os.path.lexists(os.path.join(self.cwd, first))
        start = self.root if not here and os.path.lexists(self.path(first)) else self.cwd
        full = os.path.normpath(os.path.join(start, typed))
        if not (full + os.sep).startswith(self.root + os.sep):
            full = os.path.realpath(full)
        inside = self.from_root(in_gits_spelling(full, self.root))
        return f"{inside}/" if typed.endswith(("/", os.sep)) else inside

    def from_root(self, file: str) -> str:
        """A file as seen from the root, with slashes. On another drive it stays absolute."""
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
        ref = self.ask("symbolic-ref", "-q", "HEAD")
        for folder in ("rebase-merge", "rebase-apply"):
            if not ref and self.has_state(f"{folder}/head-name"):
                with open(os.path.join(self.git_dir, folder, "head-name"), "rb") as file:
                    ref = git_text(file.read()).strip()
        return ref.removeprefix("refs/heads/") if ref.startswith("refs/heads/") else ""

    @cached_property
    def name(self) -> str:
        """The clone's name, which is the same in every worktree."""
        folder, leaf = os.path.split(self.common_dir)
        return os.path.basename(folder) if leaf.startswith(".") else leaf.removesuffix(".git")

    @cached_property
    def empty_tree(self) -> str:
        return self.run("hash-object", "-t", "tree", "--stdin").decode().strip()
