"""The post-commit hook."""

from reflectgit.base.console import Console
from reflectgit.base.text import plural
from reflectgit.commits.post_commit import after_commit
from reflectgit.git.repo import Repo
from reflectgit.records.view import outbox_summary
from reflectgit.store import state
from reflectgit.store.hook_runtime import PREFIX


def report(repo: Repo, console: Console) -> None:
    captured = after_commit(repo)
    console.show((PREFIX, notice) for notice in (*state.take_notices(repo), *captured.notices))
    if captured.waiting:
        console.say(
            PREFIX,
            f"{outbox_summary(captured.waiting)} waiting in the outbox for the next commit, "
            "or `git reflect commit`",
        )
    if captured.drafts:
        kept = plural(captured.drafts, "reverted lesson")
        console.say(PREFIX, f"kept {kept} in `git reflect drafts`")
