"""Remember which lesson files any branch has had, so that no commit walks the whole history."""

from reflectgit.base.layout import LESSONS
from reflectgit.git import revisions
from reflectgit.git.repo import Repo
from reflectgit.store import cache


def paths_ever_added(repo: Repo) -> set[str]:
    """List the lessons that any commit has added. Only commits new since last time are read."""
    saved: tuple[set[str], set[str]] = cache.load(repo, "lessons ever") or (set(), set())
    seen, paths = saved
    tips = {repo.head, *repo.run("rev-parse", "--branches", "--remotes").decode().split()}
    if tips <= seen:
        return paths
    asked = "".join(f"{name}\n" for name in (*tips, *(f"^{tip}" for tip in seen)))
    listed = repo.fields(
        *("log", "--full-history", "--no-renames", "--no-show-signature", "--no-follow", "-z"),
        *("--diff-filter=A", "--name-only", "--format=", "--ignore-missing", "--stdin"),
        *("--", LESSONS),
        stdin=asked.encode(),
    )
    paths |= set(listed)
    if not revisions.is_shallow(repo):  # a deeper fetch adds commits below the tips
        cache.save(repo, "lessons ever", (tips, paths))
    return paths
