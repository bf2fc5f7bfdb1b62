"""Find which branch, stash or worktree has a file, and tell cheaply when that may have changed.

A holder is the name of a ref, or the absolute path of a file.
"""

import os
from collections.abc import Collection
from contextlib import suppress

from reflectgit.git import objects, revisions, worktree
from reflectgit.git.repo import Repo

_BRANCHES = ("refs/heads/", "refs/remotes/")


def stamp(repo: Repo, holder: str) -> int:
    """Hash the state of the files that git changes when it moves or deletes a ref."""
    witnesses = [holder]
    if not os.path.isabs(holder):
        own = holder.removesuffix("HEAD") if holder.startswith("worktrees/") else ""
        witnesses += (f"logs/{holder}", "packed-refs", f"{own}reftable/tables.list")
    states = []
    for name in witnesses:
        with suppress(OSError):
            info = os.stat(os.path.join(repo.common_dir, name))
            states.append((info.st_ino, info.st_ctime_ns, info.st_size))
    return hash(tuple(states))


def find(repo: Repo, folder: str, paths: Collection[str]) -> dict[str, str]:
    """Give a holder to each of these paths below `folder` that has one."""
    found = _in_refs(repo, folder, set(paths))
    # What a merged branch has and HEAD lacks was removed since, and no merge will bring it back.
    branches = [holder for holder in set(found.values()) if holder.startswith(_BRANCHES)]
    tips = set(objects.ids_of(repo, branches).values()) - {repo.head}
    if revisions.not_in_head(repo, tips) != tips:
        found = _in_refs(repo, folder, set(paths), f"--no-merged={repo.head}")
    if rest := [path for path in paths if path not in found]:
        for root in {repo.root, *worktree.roots(repo)}:
            on_disk = {path: os.path.join(root, path) for path in rest}
            found |= {path: file for path, file in on_disk.items() if os.path.lexists(file)}
    return found


def of_version(repo: Repo, path: str, data: bytes, base: str) -> str:
    """Name a holder of a commit after `base` in which a file has this content, HEAD by choice."""
    blob = objects.id_if_added(repo, path, data)
    stashes = repo.ask("rev-list", "--walk-reflogs", revisions.STASH, "--").split()
    search = ("log", "-1", "-m", "--no-patch", "--source", "--format=%S", f"--find-object={blob}")
    for tips in (["HEAD"], ["--all", *stashes]):
        limits = ("--full-history", "--ignore-missing", f"^{base}", "--", f":(literal){path}")
        if source := repo.ask(*search, *tips, *limits).partition("\n")[0]:
            return revisions.STASH if source in stashes else source
    return ""


def _in_refs(repo: Repo, folder: str, wanted: set[str], *filters: str) -> dict[str, str]:
    """Search every tip in one run of git, which lists only how each differs from HEAD."""
    tips = _tips(repo, *filters)
    head = f"{repo.head}^{{tree}}"
    trees = objects.ids_of(repo, [*tips, head])
    base = trees.pop(head, "") or repo.empty_tree
    holder_of = {tree: tips[name] for name, tree in reversed(trees.items())}
    in_order = dict.fromkeys(trees.values())
    pairs = "".join(f"{base} {tree}\n" for tree in in_order).encode()
    options = ("--stdin", "-r", "-z", "--raw", "--no-renames", "--diff-filter=A")
    fields = repo.fields("diff-tree", *options, "--", folder, stdin=pairs)
    found: dict[str, str] = {}
    tree = ""
    for about, path in zip(fields[::2], fields[1::2], strict=False):
        for heading in about.split("\n")[:-1]:
            tree = heading.partition(" ")[2]
        if path in wanted:
            found.setdefault(path, holder_of[tree])
    if base in holder_of and not wanted <= found.keys():
        in_head = wanted & objects.files_in(repo, base, folder).keys()
        found |= dict.fromkeys(in_head, holder_of[base])
    return found


def _tips(repo: Repo, *filters: str) -> dict[str, str]:
    """Name the tree of each branch, worktree and stash entry, with its holder."""
    refs = repo.ask("for-each-ref", "--format=%(refname)", *filters, *_BRANCHES, revisions.STASH)
    # A remote's HEAD only points at a branch, and its own file does not change with that branch.
    names = [ref for ref in refs.splitlines() if not ref.endswith("/HEAD")]
    tips = {f"{ref}^{{tree}}": ref for ref in names}
    if revisions.STASH in names:
        for entry in repo.ask("rev-list", "--walk-reflogs", revisions.STASH).split():
            tips |= {f"{entry}{part}^{{tree}}": revisions.STASH for part in ("", "^2", "^3")}
    tips["main-worktree/HEAD^{tree}"] = "HEAD"
    with suppress(OSError):
        linked = os.listdir(os.path.join(repo.common_dir, "worktrees"))
        tips |= {f"worktrees/{name}/HEAD^{{tree}}": f"worktrees/{name}/HEAD" for name in linked}
    return tips
