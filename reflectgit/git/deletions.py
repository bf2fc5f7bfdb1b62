"""Tell a file that someone deleted from one that went with the undoing of its commit."""

from reflectgit.base.layout import in_store
from reflectgit.git import diff, messages, revisions
from reflectgit.git.repo import Repo


def since(repo: Repo, base: str, folder: str) -> dict[str, str]:
    """Map each path below `folder` to the last commit that deleted it, of those not under `base`.

    The reflogs are searched too, since a squash leaves no other trace of a branch's commits.
    """
    fields = repo.fields(
        *("log", "--full-history", "--no-renames", "--no-show-signature", "--no-follow", "-z"),
        *("--diff-filter=D", "--name-only", "--format=%H", "--ignore-missing", "--all", "--reflog"),
        *([f"^{base}"] if base else []),
        *("--", folder),
    )
    deleted: dict[str, str] = {}
    commit = ""
    for field in (field.lstrip("\n") for field in fields):
        if field.startswith(f"{folder}/"):
            deleted.setdefault(field, commit)
        else:
            commit = field
    return deleted


def is_by_revert(repo: Repo, commit: str, path: str) -> bool:
    """Whether `commit` deleted a path only because it undoes the commit that added it.

    Its message says so, or it changes every file that the other did, code among them.
    """
    deleting = revisions.read_commit(repo, commit)
    if messages.reverted(deleting.message):
        return True
    added = revisions.last_added(repo, path, *deleting.parents[:1]) if deleting.parents else None
    if added is None:
        return False
    carried, undone = (
        {path for change in diff.of_commit(repo, id_) for path in change.paths}
        for id_ in (added[0], commit)
    )
    return carried <= undone and not all(map(in_store, carried))
