"""Let a client's agent save private drafts unasked. That is each person's choice, so no commit has it."""

import os
from contextlib import suppress
from functools import partial

from reflectgit.base.errors import MalformedError, ReflectError
from reflectgit.base.json_text import mapping
from reflectgit.clients import protocol
from reflectgit.clients.payloads import SAVE
from reflectgit.git import worktree
from reflectgit.git.repo import Repo
from reflectgit.setup import edits, formatters
from reflectgit.setup.hook_managers import exclude_file
from reflectgit.store import places, state, steps
from reflectgit.store.steps import Step


def grant(repo: Repo, name: str, *, again: bool = False) -> list[Step]:
    """Plan to write the client's permit. One that the person took out comes back only `again`."""
    about = protocol.load(name).ABOUT
    path, permit = about.permit_file, about.permit
    if not _is_ours_to_write(repo, path) or (state.get(repo, "permit", name) and not again):
        return []
    text = steps.read(file := repo.path(path))
    if isinstance(permit, str):
        wanted = text if permit in text else edits.with_block(text, permit.split("\n"))
    else:
        try:
            both = edits.joined(edits.read_json(text), permit)
        except MalformedError as error:
            raise ReflectError(str(error.at(path)), "It was left alone. Mend it") from None
        wanted = edits.edit_json(text, both, formatters.layout(repo, path))
    allowed = f"let {about.title} run `{SAVE} …` {about.permit_means}, in this clone only: {path}"
    if not (writes := steps.write(allowed, file, wanted)):
        return []
    mark = Step("", partial(state.put, repo, "permit", name, True))
    return [Step("", partial(_exclude, repo, path)), *writes, mark]


def revoke(repo: Repo, name: str) -> list[Step]:
    about = protocol.load(name).ABOUT
    path, permit = about.permit_file, about.permit
    if not state.get(repo, "permit", name) or not _is_ours_to_write(repo, path):
        return []
    rest = text = steps.read(file := repo.path(path))
    if isinstance(permit, str):
        rest = edits.without_blocks(text)
    else:
        with suppress(MalformedError):
            theirs = edits.parted(mapping(edits.read_json(text)), permit)
            rest = (
                edits.edit_json(text, theirs, edits.Layout())
                if theirs or edits.comments(text)
                else ""
            )
    forget = Step("", partial(state.delete, repo, "permit", name))
    if rest.strip():
        return [*steps.write(f"take our permit out of {path}", file, rest), forget]
    return [Step(text and f"remove {path}", partial(_remove, repo, path)), forget]


def _is_ours_to_write(repo: Repo, path: str) -> bool:
    if not path or places.first_link(repo.root, path):
        return False
    return not repo.ask("ls-files", "--", path)


def _exclude(repo: Repo, path: str) -> None:
    """Add a plain line, since marked ones go when the git hooks change their route."""
    if not repo.ask("check-ignore", "--", path):
        text = steps.read(file := exclude_file(repo))
        ending = "\n" if text and not text.endswith("\n") else ""
        steps.save(file, f"{text}{ending}/{path}\n")


def _remove(repo: Repo, path: str) -> None:
    steps.remove_with_folders(repo, path)
    # Another worktree may have a permit too.
    if not any(os.path.lexists(os.path.join(root, path)) for root in worktree.roots(repo)):
        text = steps.read(file := exclude_file(repo))
        for step in steps.write("", file, text.replace(f"/{path}\n", "")):
            step.apply()
