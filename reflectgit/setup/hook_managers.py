"""Add our call to the files of a hook manager, as marked lines that come out without a trace.

The managers are husky and other scripts in the work tree, lefthook, and the pre-commit framework
or prek. YAML is added to by its indentation, so that nothing else is reformatted.
"""

import os
import re
import shlex
import subprocess
from collections.abc import Iterable
from contextlib import suppress

import yaml

from reflectgit.base import ReflectError, programs
from reflectgit.base.text import indent_of
from reflectgit.git import Repo
from reflectgit.git.process import Done, complaint
from reflectgit.setup import edits, shims
from reflectgit.store import places, steps

_SHEBANG = "#!/bin/sh\n"

_LEFTHOOK_PREFIXES = ("lefthook", ".lefthook", ".config/lefthook")
# In the order that lefthook tries them.
_LEFTHOOK_ENDINGS = ("yml", "yaml", "json", "jsonc", "toml")
_RC = "lefthook-rc"
_RC_LINE = f"""rc: '"$(git rev-parse --git-common-dir)/reflect/hooks/{_RC}"'"""
# There is one `rc`, so ours would hide one that a config sets or brings in. grep reads this too.
_RC_CLASH = r"""^([^#]*[{,[])?[ "']*(rc|extends|remotes)["' ]*[]:=]"""
_UNLESS_LAST = 'test -z "$REFLECTGIT_LAST" || exit 0; '

_FRAMEWORK_CONFIG = ".pre-commit-config.yaml"
_FRAMEWORK_HOOK_IDS = {"pre-commit": "reflectgit-risk-floor", "post-commit": "reflectgit-capture"}


def own_files(repo: Repo) -> dict[str, bool]:
    """Map each config that we can create to whether we did."""
    paths = filter(None, (lefthook_file(repo), _FRAMEWORK_CONFIG))
    return {path: edits.made_the_file(steps.read(repo.path(path))) for path in paths}


def uninstall(repo: Repo, script_folders: Iterable[str]) -> list[steps.Step]:
    """Plan to take our lines out of these scripts and the managers' configs, but for links."""
    scripts = (os.path.join(folder, event) for folder in script_folders for event in shims.EVENTS)
    files = [script for script in scripts if not os.path.islink(script)]
    if (name := lefthook_file(repo)) and not places.first_link(repo.root, name):
        files += [repo.path(name), exclude_file(repo)]
    if not places.first_link(repo.root, _FRAMEWORK_CONFIG):
        files.append(repo.path(_FRAMEWORK_CONFIG))
    return [step for file in files for step in _removal(repo, file)]


def _removal(repo: Repo, file: str) -> list[steps.Step]:
    """Take our blocks out, and the file too if we made it and nobody has added to it."""
    text, where = steps.read(file), steps.shown(repo, file)
    if not edits.has_block(text):
        return []
    rest = edits.without_blocks(text)
    if edits.made_the_file(text) and rest.strip() in ("", _SHEBANG.strip()):
        return steps.delete(f"remove {where}", file)
    return steps.write(f"take our lines out of {where}", file, rest)


def is_editable_script(file: str) -> bool:
    """Whether the script is missing, or is a real file in a shell's language."""
    text = steps.read(file)
    first = text.partition("\n")[0]
    is_shell = re.match(r"#!.*\b(?:ba|da|k|z)?sh\b", first) or not first.startswith("#!")
    return bool(is_shell) and not os.path.islink(file) and "\0" not in text


def script_for(hook: str) -> str:
    """Find the team's script behind the file that git runs: another one only under husky."""
    folder, event = os.path.split(hook)
    is_husky = os.path.basename(folder) == "_" and os.path.isfile(os.path.join(folder, "h"))
    return os.path.join(os.path.dirname(folder), event) if is_husky else hook


def install_in_script(repo: Repo, file: str, event: str, *, run_by_git: bool) -> list[steps.Step]:
    """Plan our lines in a script of husky, or of a folder such as `.githooks`."""
    text, where = steps.read(file), steps.shown(repo, file)
    verb = "update our lines in" if edits.has_block(text) else "call reflectgit from"
    new = with_our_lines(text, event, run_by_git=run_by_git)
    return steps.write(f"{verb} {where}", file, new, executable=run_by_git)


def with_our_lines(text: str, event: str, *, run_by_git: bool) -> str:
    """Open the script with lines that run the rest of it as a child, and then our hook.

    So no `cd`, `exit`, `exec` or `trap` of its own can skip us, and we see what it staged.
    """
    again = '"$0" "$@"' if run_by_git else 'sh -e "$0" "$@"'  # as husky starts it
    on_failure = "exit" if event == "pre-commit" else "true"
    lines = [
        shims.locate(event),
        'if [ -x "$reflect" ] && [ "${REFLECTGIT_WITHIN-}" != "$PWD/$0" ]; then',
        f'    [ -n "${{REFLECTGIT_PROBE-}}" ] || REFLECTGIT_WITHIN="$PWD/$0" {again} || {on_failure}',
        '    exec "$reflect"',
        "fi",
    ]
    theirs, newline = edits.without_blocks(text), edits.newline_of(text)
    shebang = _SHEBANG.replace("\n", newline)
    if not text or (edits.made_the_file(text) and theirs.startswith(shebang)):
        block = edits.with_block("", lines).replace("\n", newline)
        return shebang + block + theirs.removeprefix(shebang)
    return edits.with_block(theirs, lines, at=int(theirs.startswith("#!")))


def lefthook_file(repo: Repo) -> str:
    """Name lefthook's local config. Empty without lefthook, or if that config is not YAML."""
    if local := _lefthook_configs(repo, "-local"):
        return local[0] if local[0].endswith(("yml", "yaml")) else ""
    shared = _lefthook_configs(repo)
    return f"{shared[0].rpartition('.')[0]}-local.yml" if shared else ""


def lefthook_lists_us(repo: Repo, event: str) -> bool:
    return shims.call(event) in steps.read(repo.path(lefthook_file(repo)))


def install_in_lefthook(repo: Repo) -> list[steps.Step]:
    """Plan our commands in the local config, since lefthook renames any hook file but its own."""
    name = lefthook_file(repo)
    text = original = steps.read(places.in_tree(repo, name))
    for event in shims.EVENTS:
        if shims.call(event) not in text:
            text = _verified_yaml(_with_lefthook_command(text, event, name), name, f"hooks/{event}")
    verb = "update our lines in" if text == original else "call reflectgit from"
    planned = steps.together(f"{verb} {name}", _run_last(repo, name, text))
    exclude = exclude_file(repo)
    if not original and not edits.has_block(steps.read(exclude)):
        planned += steps.write("", exclude, edits.with_block(steps.read(exclude), [f"/{name}"]))
    return planned


def _lefthook_configs(repo: Repo, suffix: str = "") -> list[str]:
    stems = [prefix + suffix for prefix in _LEFTHOOK_PREFIXES]
    names = (f"{stem}.{ending}" for ending in _LEFTHOOK_ENDINGS for stem in stems)
    return [name for name in names if os.path.isfile(repo.path(name))]


def _run_last(repo: Repo, name: str, text: str) -> list[steps.Step]:
    """Plan to save the local config, with the `rc` that runs us last unless there is another.

    Our command stays, for the commits before lefthook next rewrites its hooks.
    """
    without_rc = text.replace(_RC_LINE, "")
    configs = [without_rc, *(steps.read(repo.path(shared)) for shared in _lefthook_configs(repo))]
    has_clash = any(re.search(_RC_CLASH, line) for each in configs for line in each.splitlines())
    planned = []
    if has_clash or _UNLESS_LAST not in text:
        text = without_rc
    else:
        script = shims.render(_RC, reflect_clash=shlex.quote(_RC_CLASH))
        planned = steps.write("", places.private(repo, "hooks", _RC), script)
        if _RC_LINE not in text:
            at = None if re.search(r"(?m)^(---|\ufeff)", text) else 0
            text = _verified_yaml(edits.with_block(text, [_RC_LINE], at), name, _RC)
    if save := steps.write("", repo.path(name), text):
        # Without its checksum, lefthook rewrites its hooks when it next runs.
        checksum = os.path.join(repo.common_dir, "info", "lefthook.checksum")
        planned += save + steps.delete("", checksum)
    return planned


def _with_lefthook_command(text: str, event: str, name: str) -> str:
    guard = _UNLESS_LAST if event == "pre-commit" else ""
    command = ["reflectgit:", f"  run: {guard}{shims.call(event)}"]
    commands = ["commands:", *(f"  {line}" for line in command)]
    lines = text.splitlines()
    at = _yaml_key_line(lines, event, range(len(lines)))
    if at is None:
        if re.search(rf"(?m)^\W?{event}\W?:", text):
            raise _cannot_add_to(name)
        return edits.with_block(text, [f"{event}:", *(f"  {line}" for line in commands)])
    within, indent = _yaml_children(lines, at)
    listed = _yaml_key_line(lines, "commands", within, indent or "  ")
    if listed is None:
        return edits.with_block(text, commands, at + 1, indent or "  ")
    deeper = _yaml_children(lines, listed)[1] or f"{indent}  "
    return edits.with_block(text, command, listed + 1, deeper)


def exclude_file(repo: Repo) -> str:
    return os.path.join(repo.common_dir, "info", "exclude")


def is_framework_in_config(repo: Repo, event: str) -> bool:
    """Whether prek is installed in git's config, as it is where git has config hooks."""
    key = r"^hook\..*(prek|pre-commit).*\.event$"
    listed = repo.ask("config", "--get-regexp", key, f"^{event}$")
    return any("reflectgit" not in line for line in listed.splitlines())


def framework_lists_us(repo: Repo, event: str) -> bool:
    if places.first_link(repo.root, _FRAMEWORK_CONFIG):
        return False
    listed = rf"(?m)^[^#\n]*\bid:\s*[\"']?{_FRAMEWORK_HOOK_IDS[event]}\b"
    return bool(re.search(listed, steps.read(repo.path(_FRAMEWORK_CONFIG))))


def add_framework_entry(repo: Repo) -> list[steps.Step]:
    """List our pre-commit hook, last. Their post-commit stage would slow every rebase."""
    if framework_lists_us(repo, "pre-commit"):
        return []
    file = places.in_tree(repo, _FRAMEWORK_CONFIG)
    entry = [
        "# prettier-ignore",
        "- repo: local",
        "  hooks:",
        f"    - id: {_FRAMEWORK_HOOK_IDS['pre-commit']}",
        "      name: reflectgit",
        f"      entry: sh -c '{shims.call('pre-commit')}'",
        "      language: system",
        "      always_run: true",
        "      pass_filenames: false",
        "      verbose: true",
        "      stages: [pre-commit]",
    ]
    text = steps.read(file)
    lines = text.splitlines()
    if (at := _yaml_key_line(lines, "repos", range(len(lines)))) is not None:
        within, indent = _yaml_children(lines, at)
        text = edits.with_block(text, entry, within.stop, "  " if indent is None else indent)
    else:  # no list, or `repos: []`, which a later key overrides
        if re.search(r"(?m)^repos:(?!\s*\[\s*\])", text):
            raise _cannot_add_to(_FRAMEWORK_CONFIG)
        text = edits.with_block(text, ["repos:", *(f"  {line}" for line in entry)])
    text = _verified_yaml(text, _FRAMEWORK_CONFIG, _FRAMEWORK_HOOK_IDS["pre-commit"])
    description = f"list reflectgit in {_FRAMEWORK_CONFIG} (stage it before you commit)"
    return steps.write(description, file, text)


def install_framework(repo: Repo) -> list[steps.Step]:
    program = programs.find_program("pre-commit") or programs.find_program("prek")
    if program is None:
        raise ReflectError(
            "neither pre-commit nor prek is on PATH",
            "Install one, or run `git reflect init --hooks plain`",
        )

    def install() -> None:
        done = subprocess.run((program, "install"), cwd=repo.root, capture_output=True)
        if done.returncode:
            reason = complaint(Done(done.returncode, b"", done.stderr + done.stdout))
            raise ReflectError(f"`{program} install` failed: {reason}")

    return [steps.Step(f"run `{os.path.splitext(os.path.basename(program))[0]} install`", install)]


def _yaml_key_line(lines: list[str], key: str, within: range, indent: str = "") -> int | None:
    return next((at for at in within if re.match(rf"{indent}{key}:\s*(#.*)?$", lines[at])), None)


def _yaml_children(lines: list[str], at: int) -> tuple[range, str | None]:
    """Find the lines under the key on line `at`, and their indent if there are any."""
    depth, end, indent = indent_of(lines[at]), at + 1, None
    for number in range(at + 1, len(lines)):
        text = lines[number].strip()
        if text and not text.startswith("#"):
            if indent_of(lines[number]) < (depth if text.startswith("- ") else depth + 1):
                break
            end = number + 1
            if indent is None:
                indent = " " * indent_of(lines[number])
    return range(at + 1, end), indent


def _verified_yaml(text: str, name: str, mention: str) -> str:
    with suppress(yaml.YAMLError, RecursionError):
        if mention in str(yaml.load(text, Loader=yaml.BaseLoader)):
            return text
    raise _cannot_add_to(name)


def _cannot_add_to(name: str) -> ReflectError:
    return ReflectError(
        f"{name} is laid out in a way that reflectgit cannot add to",
        "Add the hooks by hand as docs/hooks.md shows, or run `git reflect init --hooks plain`",
    )
