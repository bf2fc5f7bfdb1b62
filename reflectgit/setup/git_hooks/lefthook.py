"""lefthook renames any hook but its own, so ours are commands in `lefthook-local.yml`."""

import os
import re
import shlex

from reflectgit.git.repo import Repo
from reflectgit.setup.git_hooks import marked_lines, shims, yaml_edit
from reflectgit.store import places, steps
from reflectgit.store.steps import Step

_PREFIXES = ("lefthook", ".lefthook", ".config/lefthook")
_ENDINGS = ("yml", "yaml", "json", "jsonc", "toml")  # in the order that lefthook tries them
_RC = "lefthook-rc"
_RC_LINE = f"""rc: '"$(git rev-parse --git-common-dir)/reflect/hooks/{_RC}"'"""
# There is one `rc`, so ours would hide one that a config sets or brings in. grep reads this too.
_CLASH = r"""^([^#]*[{,[])?[ "']*(rc|extends|remotes)["' ]*[]:=]"""
_UNLESS_LAST = 'test -z "$REFLECTGIT_LAST" || exit 0; '


def local_file(repo: Repo) -> str:
    """The local YAML config's name. Empty without lefthook, or if its local config is not YAML."""
    if local := _configs(repo, "-local"):
        return local[0] if local[0].endswith(("yml", "yaml")) else ""
    shared = _configs(repo)
    return f"{shared[0].rpartition('.')[0]}-local.yml" if shared else ""


def lists_us(repo: Repo, event: str) -> bool:
    return shims.call(event) in steps.read(repo.path(local_file(repo)))


def install(repo: Repo) -> list[Step]:
    name = local_file(repo)
    text = original = steps.read(places.in_tree(repo, name))
    for event in shims.EVENTS:
        if shims.call(event) not in text:
            text = yaml_edit.verified(_with_command(text, event, name), name, f"hooks/{event}")
    verb = "update our lines in" if text == original else "call reflectgit from"
    planned = steps.together(f"{verb} {name}", _run_last(repo, name, text))
    exclude = _exclude_file(repo)
    if not original and not marked_lines.has_block(steps.read(exclude)):
        planned += steps.write(
            "", exclude, marked_lines.inserted(steps.read(exclude), [f"/{name}"])
        )
    return planned


def uninstall(repo: Repo) -> list[Step]:
    name = local_file(repo)
    if not name or places.first_link(repo.root, name):
        return []
    files = repo.path(name), _exclude_file(repo)
    return [step for file in files for step in marked_lines.removal(repo, file)]


def _configs(repo: Repo, suffix: str = "") -> list[str]:
    names = (f"{prefix}{suffix}.{ending}" for ending in _ENDINGS for prefix in _PREFIXES)
    return [name for name in names if os.path.isfile(repo.path(name))]


def _run_last(repo: Repo, name: str, text: str) -> list[Step]:
    """Plan to save the local config, with the `rc` that runs us last unless there is another.

    Our command stays, for the commits before lefthook next rewrites its hooks.
    """
    without_rc = text.replace(_RC_LINE, "")
    configs = [without_rc, *(steps.read(repo.path(shared)) for shared in _configs(repo))]
    has_clash = any(re.search(_CLASH, line) for each in configs for line in each.splitlines())
    planned = []
    if has_clash or _UNLESS_LAST not in text:
        text = without_rc
    else:
        script = shims.render(_RC, reflect_clash=shlex.quote(_CLASH))
        planned = steps.write("", places.private(repo, "hooks", _RC), script)
        if _RC_LINE not in text:
            at = None if re.search(r"(?m)^(---|\ufeff)", text) else 0
            text = yaml_edit.verified(marked_lines.inserted(text, [_RC_LINE], at), name, _RC)
    if save := steps.write("", repo.path(name), text):
        # Without its checksum, lefthook rewrites its hooks when it next runs.
        checksum = os.path.join(repo.common_dir, "info", "lefthook.checksum")
        planned += save + steps.delete("", checksum)
    return planned


def _with_command(text: str, event: str, name: str) -> str:
    guard = _UNLESS_LAST if event == "pre-commit" else ""
    command = ["reflectgit:", f"  run: {guard}{shims.call(event)}"]
    commands = ["commands:", *(f"  {line}" for line in command)]
    lines = text.splitlines()
    at = yaml_edit.key_line(lines, event, range(len(lines)))
    if at is None:
        if re.search(rf"(?m)^\W?{event}\W?:", text):
            raise yaml_edit.unable(name)
        return marked_lines.inserted(text, [f"{event}:", *(f"  {line}" for line in commands)])
    within, indent = yaml_edit.children(lines, at)
    listed = yaml_edit.key_line(lines, "commands", within, indent or "  ")
    if listed is None:
        return marked_lines.inserted(text, commands, at + 1, indent or "  ")
    deeper = yaml_edit.children(lines, listed)[1] or f"{indent}  "
    return marked_lines.inserted(text, command, listed + 1, deeper)


def _exclude_file(repo: Repo) -> str:
    return os.path.join(repo.common_dir, "info", "exclude")
