"""Name commits, and ask how they are related."""

import os
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from reflectgit.base import ReflectError
from reflectgit.git import objects
from reflectgit.git.repo import Repo

STASH = "refs/stash"
_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")


class CommitRange(NamedTuple):
    """The change from `base` (a commit or the empty tree) to `tip`.

    `target` is the commit that it would be merged into, or empty below a root commit.
    """

    base: str
    tip: str
    target: str

    @property
    def commits(self) -> tuple[str, ...]:
        """Return the arguments that make `git log` list it."""
        return (self.tip, f"^{self.target}") if self.target else (self.tip,)


class Commit(NamedTuple):
    id: str
    parents: tuple[str, ...]
    time: int
    message: str
    landed: int = 0  # the committer's time, which a rebase moves; `time` is the author's

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]


class DefaultBranch(NamedTuple):
    remote: str  # empty in a repository that has none
    refs: list[str]  # all that it is or may come to be
    names: list[str]  # the remote's ref and the local one, where they exist
    tips: dict[str, str]  # their commits, with short names


def is_shallow(repo: Repo) -> bool:
    return os.path.exists(os.path.join(repo.common_dir, "shallow"))


def shallow_commits(repo: Repo) -> set[str]:
    """List the commits whose parents a shallow clone lacks."""
    if not is_shallow(repo):
        return set()
    with open(os.path.join(repo.common_dir, "shallow"), encoding="ascii") as file:
        return set(file.read().split())


def lookup(repo: Repo, revision: str) -> str:
    """Return a commit's full id, or nothing if there is no such commit."""
    return repo.ask("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")


def resolve(repo: Repo, revision: str) -> str:
    if commit := lookup(repo, revision):
        return commit
    if not repo.head and revision == "HEAD":
        raise ReflectError("this branch has no commits yet", "Make a commit first")
    hint = "Check the name with `git branch -a`, or fetch it"
    if is_shallow(repo):
        hint = "This clone is shallow: fetch that branch, or run `git fetch --unshallow`"
    raise ReflectError(f"unknown revision `{revision}`", hint)


def range_of(repo: Repo, text: str) -> CommitRange:
    """Find what `A..B` or `A...B` adds since the two parted, or what the one commit `A` changed."""
    left, dots, right = text.replace("...", "..").partition("..")
    if not dots:
        commit = read_commit(repo, resolve(repo, text.removesuffix("^!")))
        parent = commit.parents[0] if commit.parents else ""
        return CommitRange(parent or repo.empty_tree, commit.id, parent)
    target, tip = resolve(repo, left or "HEAD"), resolve(repo, right or "HEAD")
    if base := repo.ask("merge-base", target, tip):
        return CommitRange(base, tip, target)
    hint = "Name two commits of one history"
    if is_shallow(repo):
        hint = (
            "This clone is shallow: run `git fetch --unshallow` "
            "(in GitHub Actions, check out with `fetch-depth: 0`)"
        )
    raise ReflectError(f"`{left or 'HEAD'}` and `{right or 'HEAD'}` have no merge base", hint)


def default_branch(repo: Repo) -> DefaultBranch:
    """Find the branch that work is merged into. Of its two tips, one that the other has is left out."""
    remotes = repo.ask("remote").split()
    remote = "origin" if "origin" in remotes else "".join(remotes[:1])
    folders = (f"refs/remotes/{remote or 'origin'}/", "refs/heads/")
    named = repo.ask("symbolic-ref", "-q", f"{folders[0]}HEAD").removeprefix(folders[0])
    names = dict.fromkeys(filter(None, (named, *_USUAL_DEFAULTS)))
    refs = [folder + name for name in names for folder in folders]
    found = objects.ids_of(repo, refs)
    # A local branch may have been checked out from anywhere, so the remote's name comes first.
    existing = (name for folder in folders for name in names if folder + name in found)
    pair = [folder + name for name in islice(existing, 1) for folder in reversed(folders)]
    pair = [ref for ref in pair if ref in found]
    tips = {found[ref]: ref.split("/", 2)[2] for ref in pair}
    if len(tips) > 1:
        tips = {tip: tips[tip] for tip in repo.ask("merge-base", "--independent", *tips).split()}
    return DefaultBranch(remote, [f"{folders[0]}HEAD", *refs], pair, tips)


def default_base(repo: Repo) -> str:
    """Name the default branch: the remote's or the local one, whichever HEAD left more lately."""
    named = repo.ask("symbolic-ref", "-q", "--short", "refs/remotes/origin/HEAD").partition("/")[2]
    # A clone of a work tree takes whatever was checked out there for the default.
    usual = _USUAL_DEFAULTS
    guesses = (
        repo.env.get("GITHUB_BASE_REF") or repo.env.get("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"),
        *((*usual, named) if named == repo.branch and named not in usual else (named, *usual)),
    )
    for name in filter(None, guesses):
        remote, local = lookup(repo, f"origin/{name}"), lookup(repo, f"refs/heads/{name}")
        if remote and local and name != repo.branch:
            fork = repo.ask("merge-base", local, "HEAD")
            return f"origin/{name}" if not fork or is_ancestor(repo, fork, remote) else name
        if remote and name == repo.branch and is_shallow(repo) and name not in usual:
            break
        if remote or local:
            return f"origin/{name}" if remote else name
    hint = "Name the range, as in `git reflect review BASE..HEAD`"
    if is_shallow(repo):
        hint = (
            "This clone is shallow: run `git fetch --unshallow origin "
            "'+refs/heads/*:refs/remotes/origin/*'` (in GitHub Actions, use `fetch-depth: 0`)"
        )
    raise ReflectError("there is no default branch here to find a merge base with", hint)


def selection(repo: Repo, text: str) -> tuple[str, ...]:
    """Return the arguments that make `git log` list a range, or all of one commit's history."""
    if ".." in text or text.endswith("^!"):
        return range_of(repo, text).commits
    return (resolve(repo, text),)


def read_commit(repo: Repo, commit: str) -> Commit:
    form = "--format=%P%n%at%n%ct%n%B"
    shown = repo.run("rev-list", "-1", "--encoding=UTF-8", form, commit, "--")
    _, parents, time, landed, message = shown.decode("utf-8", "replace").split("\n", 4)
    return Commit(commit, tuple(parents.split()), int(time or 0), message.strip(), int(landed or 0))


def is_ancestor(repo: Repo, commit: str, of: str) -> bool:
    if not commit or commit == of:
        return commit == of
    return repo.attempt("merge-base", "--is-ancestor", commit, of).returncode == 0


def gained(repo: Repo, since: str) -> set[str]:
    """List the commits that HEAD has and `since` lacks."""
    return set(repo.run("rev-list", repo.head, f"^{since}", "--").decode().split())


def not_in_head(repo: Repo, commits: set[str]) -> set[str]:
    """Return those of `commits` that are no ancestors of HEAD, or no longer exist."""
    if not commits or not repo.head:
        return commits
    existing = set(objects.ids_of(repo, list(commits)))
    asked = "".join(f"{name}\n" for name in (*existing, f"^{repo.head}")).encode()
    beyond = repo.run("rev-list", "--stdin", stdin=asked).decode().split()
    return (commits - existing) | commits.intersection(beyond)


def has_copy_of(repo: Repo, commit: str) -> bool:
    """Whether HEAD has a commit's work: squashed, or rebased with its author, date and subject."""
    shown = ("log", "--format=%at %ae %s")
    original = repo.ask(*shown, "-1", commit, "--") if commit and repo.head else ""
    if not original:
        return False
    since = f"--max-age={original.partition(' ')[0]}"
    if original in repo.ask(*shown, since, repo.head, "--").splitlines():
        return True
    changed = set(changed_paths(repo, commit))
    return bool(changed) and changed.isdisjoint(changed_paths(repo, commit, repo.head))


def changed_paths(repo: Repo, *args: str, stdin: bytes = b"") -> list[str]:
    """List the paths that `git diff-tree ARGS` compares: of one commit, or between two."""
    names = ("-r", "-z", "--name-only", "--no-renames", "--root", "--no-commit-id")
    return repo.fields("diff-tree", *names, *args, stdin=stdin)


def heir(repo: Repo, branch: str, commit: str) -> str:
    """Name the branch that a reflog says `branch` was renamed to, or else one that has `commit`."""
    renamed = ("-F", f"--grep-reflog=renamed refs/heads/{branch} to ")
    if branch and (
        log := repo.ask("log", "-g", "-1", *renamed, "--format=%gD", "--branches", "--")
    ):
        return log.rpartition("@{")[0].removeprefix("refs/heads/")
    return "".join(branches(repo, commit)[:1]) if commit else ""


def branches(repo: Repo, containing: str = "") -> list[str]:
    only = ("--contains", containing) if containing else ()
    listed = repo.ask("for-each-ref", "--format=%(refname:lstrip=2)", *only, "refs/heads")
    return listed.splitlines()


def last_action(repo: Repo) -> str:
    """Say how HEAD got here in the reflog's words, such as `commit (amend)`; empty without one."""
    logged = repo.ask("log", "-g", "-1", "--format=%H %gs", "HEAD", "--")
    commit, _, subject = logged.partition(" ")
    return subject.partition(":")[0] if commit == repo.head else ""


def logged_paths(repo: Repo, *selection: str, stdin: bytes = b"") -> Iterator[tuple[str, str]]:
    """Yield each commit that `git log SELECTION` lists with each of its paths, newest first."""
    names = ("--full-history", "--no-renames", "--name-only", "-z", "--format=/%H")
    commit = ""
    for field in repo.fields("log", *names, *selection, stdin=stdin):
        if (field := field.lstrip("\n")).startswith("/"):  # as no path does
            commit = field[1:]
        else:
            yield commit, field


def last_added(repo: Repo, pattern: str, *tips: str) -> tuple[str, str] | None:
    """Find the latest commit under `tips` that added a path matching a glob, and that path."""
    return next(logged_paths(repo, "-1", "--diff-filter=A", *tips, "--", f":(glob){pattern}"), None)


def last_deleted(repo: Repo, base: str, folder: str) -> dict[str, str]:
    """Map each path below `folder` to the last commit that deleted it, of those not under `base`.

    The reflogs are searched too, since a squash leaves no other trace of a branch's commits.
    """
    commits = ("--ignore-missing", "--all", "--reflog", *([f"^{base}"] if base else []))
    deletions = list(logged_paths(repo, "--diff-filter=D", *commits, "--", folder))
    return {path: commit for commit, path in reversed(deletions)}
