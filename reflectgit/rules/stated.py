"""Make rules of the plainest orders, such as "Never force push", with no model.

This is a shortcut, and should gain no pattern: an agent writes the rule for any other wording. A
sentence has to fit a form from its first word to its last, and nothing beside it may limit it.
"""

import re
from collections.abc import Callable
from typing import Any

from reflectgit.base import one_line, words
from reflectgit.base.text import capitalised, split_sentences
from reflectgit.lesson import command_pattern, rule_syntax
from reflectgit.lesson.model import EXISTING, Anchor, Lesson

Exists = Callable[[str], bool]  # whether the repository has a path or a glob
_Keys = dict[str, Any]  # of a lesson

_READ_CHARS = 2_000
_PROMPT_SENTENCES = 4  # in a longer prompt, an order is likely to be part of a task

_MANAGERS = words("npm pnpm yarn bun pip pip3 uv poetry pipenv pdm conda")
# Each has uses in a pipe or a script that its replacement lacks.
_FILTERS = words("grep rg find fd sed awk cat")
_OTHER_PROGRAMS = words("""
    git gh make just cargo go docker podman docker-compose kubectl helm terraform tofu npx bunx node
    python python3 pytest jest vitest ruff mypy eslint prettier sudo curl wget rm brew apt-get
""")
_PROGRAMS = _MANAGERS | _FILTERS | _OTHER_PROGRAMS
_CALLS = words("print eval exec alert console.log fmt.Println breakpoint")
_SPELLINGS = {
    "pip": "pip|pip3",
    "npm install": "npm install|i|add",
    "git push --force": "git push --force|-f",
    "git push -f": "git push --force|-f",
    "git add -A": "git add -A|--all",
    "git commit --no-verify": "git commit --no-verify|-n",
}
# A project has one of these, so "we use pnpm" rules the others out.
_RIVALS = {"npm": "npm", "pnpm": "pnpm", "yarn": "yarn", "bun": "bun install"}
_MIGRATIONS = ("migrations/", "**/migrations/", "db/migrate/", "alembic/versions/")

# Whatever fits a form matches this, which spares most prompts the compiling of the forms.
_MAY_FIT = r"(?i)(?:never|do|we|must|stop|always|use|run|whenever)|.* is (?:banned|generated)"
_LEAD_IN = (
    r"(?i)^(?:(?:no|nope|wrong|also|and|please|remember|from now on)\b\W+)*"
    r"(?:(?:can|could) you add to \w+\.md that (?P<asked>.*)\?)?"
)
_NEVER = r"(?:we )?(?:never|(?:don't|do not) ever|must not)"
_ASKING = r"(?: directly)?( without asking(?: me)?(?: first)?)?"
_REASON = r"(?i),? because |, (?=since |it |they |I |use )|; |: | [-\u2013\u2014]+ "
_HERE = r" (?:here|again|from now on|in this (?:repo|repository|project))"
# What is said beside an order may take part of it back. "`X` is fine" only names a replacement.
_LIMITS = (
    r"(?i)\b(?:except\w*|unless|only|but|however|if|when|while|until|yet|now|today|tonight|temporar\w+"
    r"|this (?:time|week|task|branch|pr|one|session)|outside|still|kidding|never mind|may (?:use|call"
    r"|run|print))\b|(?<!` is )\b(?:fine|ok|okay|allowed|exempt)\b|\?"
)
_NAME = r"(?:`[^`]+`|[\w.*/@-]+(?:\(\))?(?: (?:install|push|stash|rebase|reset|commit|add))?(?: -[\w-]+)*)"
_NAMES = rf"{_NAME}(?:(?:,? or|,) {_NAME})*"


def orders(text: str, exists: Exists, *, lasting: bool = False) -> list[Lesson]:
    """Make a lesson with rules of each plain order that a text opens with.

    In an instructions file every imperative is `lasting`. A prompt has to say "never" or "always".
    """
    # Below a prompt's first paragraph is what was pasted.
    text = (text if lasting else text.strip().partition("\n\n")[0]).replace("\u2019", "'")
    if len(text) > _READ_CHARS:
        return []
    typed = (s for line in text.split("\n") for s in split_sentences(one_line(line), any_case=True))
    sentences = [said for each in typed if (said := re.sub(_LEAD_IN, r"\g<asked>", each))]
    if not lasting and len(sentences) > _PROMPT_SENTENCES:
        return []
    found: list[Lesson] = []
    remarks: list[str] = []
    for at, sentence in enumerate(sentences):
        order, *reason = re.split(_REASON, sentence.rstrip(".! "), maxsplit=1)
        if not (keys := _keys(order, exists, lasting)):
            remarks += sentences[at:]
            break
        found.append(Lesson("", capitalised(sentence.rstrip(".! ")), **keys))
        remarks += reason
    if not found or any(re.search(_LIMITS, remark) for remark in remarks):
        return []
    asked_for = " ".join((*remarks, *(each for one in found for each in one.require_command)))
    body = " ".join(sentences[len(found) :])
    return [each._replace(body=body) for each in found if _is_sound(each, asked_for)]


def with_stated_rules(lesson: Lesson, text: str, exists: Exists) -> Lesson:
    """Copy a lesson, with the rules that a passage of an instructions file states."""
    if not (found := orders(text, exists, lasting=True)):
        return lesson
    # What narrows a rule holds for the whole lesson, so only rules that agree on it can share one.
    narrowing = found[0].stated(("anchors", "before", "enforce", "branch"))
    alike = [each for each in found if each.stated(narrowing) == narrowing]
    narrowing["anchors"] = tuple(dict.fromkeys((*lesson.anchors, *found[0].anchors)))
    ruled = lesson.with_rules(rule for each in alike for rule in each.rules)
    return ruled._replace(**{key: value for key, value in narrowing.items() if value})


def _keys(order: str, exists: Exists, lasting: bool) -> _Keys:
    """Give the keys of a lesson for one order, or none if it fits no form."""
    if not re.match(_MAY_FIT, order):
        return {}
    never = f"(?:{_NEVER}|don't|do not)" if lasting else _NEVER
    always = "(?:always )?" if lasting else "always "
    ban = _about_commands(order, never, lasting) or _about_files(order, never, exists)
    return ban or _about_steps(order, always, exists)


def _fits(order: str, form: str) -> re.Match[str] | None:
    return re.fullmatch(f"{form}(?:{_HERE})?", order, re.IGNORECASE)


def _about_commands(order: str, never: str, lasting: bool) -> _Keys:
    if _fits(order, f"{never} force.push"):
        return _commands("`git push --force`")
    if form := _fits(order, f"{never} push (?:directly )?to `?(main|master)`?(?: directly)?"):
        return {"forbid_command": ("git push",), "branch": (form[1].lower(),)}
    if form := _fits(order, f"(?:{never} (run|use)|stop using) ({_NAMES}){_ASKING}"):
        keys = _commands(form[2], is_run=(form[1] or "").lower() == "run") or _code(form[2])
        # No rule can see that the person agreed, so this one has to let a repeat through.
        return keys | {"enforce": "warn"} if keys and form[3] else keys
    if form := _fits(order, f"({_NAME}) is banned"):
        return _commands(form[1])
    instead = ",? (?:not|instead of|rather than)"
    if form := _fits(order, f"(?:always |we )?use ({_NAME}){instead} ({_NAMES})"):
        return _replaced(form[1].strip("`"), form[2], lasting)
    if form := _fits(order, f"we use `?({'|'.join(_RIVALS)})`?{_HERE}"):
        return {"forbid_command": tuple(v for k, v in _RIVALS.items() if k != form[1].lower())}
    return {}


def _about_files(order: str, never: str, exists: Exists) -> _Keys:
    if form := _fits(order, f"{never} use ({_NAMES}) in ({_NAME})"):
        code, path = _code(form[1]), _path(form[2], exists)
        return code | {"anchors": (Anchor(path),)} if code and path else {}
    if _fits(order, f"{never} (?:edit|modify|change) existing migrations"):
        return _protected(next(filter(exists, _MIGRATIONS), "").removeprefix("**/"))
    by_hand = f"{never} (?:edit|modify|touch) ({_NAME})(?: by hand| manually)?"
    generated = f"({_NAME}) is generated, (?:don't|do not|never) (?:edit|touch) it(?: by hand)?"
    if form := _fits(order, by_hand) or _fits(order, generated):
        return _protected(_path(form[1], exists))
    return {}


def _about_steps(order: str, always: str, exists: Exists) -> _Keys:
    run_first = rf"{always}run `([^`]+)` before (?:you |every )?(commit|push)(?:t?ing)?"
    if form := _fits(order, run_first):
        before = ("push",) if form[2].lower() == "push" else ()
        is_whole = _is_literal(form[1]) and form[1] not in _MANAGERS
        return {"require_command": (form[1],), "before": before} if is_whole else {}
    if form := _fits(order, f"whenever you change ({_NAME}), (?:also )?update ({_NAME})"):
        changed, owed = _path(form[1], exists), _path(form[2], exists)
        if changed and owed:
            return {"require_change": (owed,), "anchors": (Anchor(changed),)}
    return {}


def _each(names: str) -> list[str]:
    return re.findall(_NAME, re.sub(r"(`[^`]+`)| or ", r"\1 ", names))


def _commands(names: str, *, is_run: bool = False) -> _Keys:
    """Ban commands. After "run", one in backticks need not be of a program that we know."""
    patterns = []
    for name in _each(names):
        command = name.strip("`")
        is_known = command.partition(" ")[0] in _PROGRAMS or (is_run and name != command)
        if not is_known or not _is_literal(command):
            return {}
        patterns.append(_SPELLINGS.get(command, command))
    return {"forbid_command": tuple(patterns)}


def _is_literal(command: str) -> bool:
    """Whether it is one command as it would be typed, with nothing that stands for other words."""
    return bool(re.fullmatch(r"[\w./-]+(?: [\w./:=@+-]+)*", command)) and "..." not in command


def _replaced(chosen: str, names: str, lasting: bool) -> _Keys:
    """Ban the commands that another replaces, unless it is there to run them, as `uv` runs `pytest`."""
    program, banned = chosen.partition(" ")[0], _commands(names)
    replaced = {name.strip("`").partition(" ")[0] for name in _each(names)}
    may_run_it = program in ("npx", "bunx") or (program in _MANAGERS and not replaced <= _MANAGERS)
    if program not in _PROGRAMS or may_run_it or (lasting and replaced & _FILTERS):
        return {}
    return banned if _is_sound(Lesson("", "", **banned), chosen) else {}


def _code(names: str) -> _Keys:
    """Ban calls, and names that no one would write in a sentence."""
    patterns = []
    for name in _each(names):
        code = name.strip("`")
        if code in _CALLS or re.fullmatch(r"\w+(?:\.\w+)*\(\)", code):
            patterns.append(f"ast:{code.removesuffix('()')}($$$)")
        elif name != code and re.fullmatch(r"@\w[\w-]+|[a-z]+(?:[A-Z_]|\.(?=\w{5}))\w+", code):
            patterns.append(f"word:{code}")
        else:
            return {}
    return {"forbid": tuple(patterns)}


def _path(name: str, exists: Exists) -> str:
    """Give the path that a name stands for: one that is there, or is plainly a folder or a file."""
    path = name.strip("`").removeprefix("./")
    if not re.fullmatch(r"[\w.*][\w.*/@-]*", path) or ".." in path or not path.strip("./*"):
        return ""
    if not path.endswith(("/", "*")) and exists(f"{path}/") and "." not in path:
        return f"{path}/"
    return path if re.search(r"[/*]$|\.\w+$", path) or exists(path) else ""


def _protected(path: str) -> _Keys:
    """Protect a path. New migrations have to be written all the same."""
    is_added_to = path.endswith((*_MIGRATIONS, "migrations/*", "migrations/**"))
    return {"protect": (EXISTING * is_added_to + path,)} if path else {}


def _is_sound(lesson: Lesson, asked_for: str) -> bool:
    """Whether its rules are valid, and ban nothing that is named beside them."""
    if any(rule_syntax.faults(lesson)):
        return False
    named = re.findall(r"[\w./@-]*[\w/]", asked_for)
    for kind, pattern in lesson.rules:
        if kind == "forbid_command":
            banned = command_pattern.parse(pattern)
            choices = (banned.programs, *banned.arguments, *banned.options)
            if all(any(word in choice for word in named) for choice in choices):
                return False
        elif kind in ("forbid", "protect"):
            name = pattern.rpartition(":")[2].removesuffix("($$$)").rstrip("*")
            if any(word == name or (name[-1:] == "/" and word.startswith(name)) for word in named):
                return False
    return True
