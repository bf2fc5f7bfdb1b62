"""Tell cheaply whether a text could state a rule, before the grammar is loaded."""

from reflectgit.base.text import words

_DIRECTING = words("""
    never dont don't stop quit avoid always must mustn't shouldn't instead rather before prior ban
    banned forbidden prohibited disallowed alone untouched whenever refrain nobody prefer switched
    moved migrated frozen immutable readonly limits circumstances deprecated generated
    nothing against habit
    nevr nver neve nevre alwyas alwys allways insted instaed intead befor
""")
_PHRASES = (
    "do not", "should not", "may not", "not allowed", "not permitted", "not to", "no more",
    "no longer", "no one", "you can't", "you cannot", "hands off", "stay out", "keep out",
    "away from", "we use", "stick to", "stick with", "from now", "going forward", "in sync",
    "every change", "each change", "any change", "every commit", "every time", "changes to",
    "after changing", "after editing", "you change", "you touch", "you edit", "you modify",
    "only use", "only ever", "only run", "only be", "only ci", "ci only", "only commit", "only push",
    "read only", "only for", "said no", "md no", "repo uses", "project uses", "in place",
    "a big no", "not yours", "not something", "is not used",
)  # fmt: skip
_ACTS = words("""
    push pushes pushing commit commits committing amend amending rebase rebasing hooks hook reset
    resets stash stashing lockfile lockfiles folder directory edit editing edited touch touching
    modify modifying alone migration migrations changelog import requests
""")
_POINTERS = words("it that them those these there run use")
_SEPARATORS = str.maketrans(dict.fromkeys(',.;:!?"\u201c\u201d()*-\u2014`', " ") | {"\u2019": "'"})


def may_state_a_rule(text: str, *, after: str = "") -> bool:
    """Whether it directs, and it or the text that it comes `after` names something."""
    points_back = not _POINTERS.isdisjoint(_words(text)[-4:])
    return _directs(text) and _names_something(f"{after} {text}" if points_back else text)


def _directs(text: str) -> bool:
    said = _words(text)
    joined = " ".join(said)
    if not _DIRECTING.isdisjoint(said) or any(phrase in joined for phrase in _PHRASES):
        return True
    is_swap = "not" in said and (
        "use" in said or "run" in said or len(said) <= 8 or "`, not `" in text
    )
    is_swap |= "only" in said and len(said) <= 4
    lines = text.lower().replace(". ", "\n").replace(": ", "\n").splitlines()
    return is_swap or any(line.lstrip("-*# ").startswith(("no ", "use ")) for line in lines)


def _names_something(text: str) -> bool:
    said = _words(text)
    if any(mark in text for mark in ("`", "/", "--", "()")) or not _ACTS.isdisjoint(said):
        return True
    if any("." in word.rstrip(".") for word in text.split()):
        return True
    from reflectgit.guardrails.stated.programs import LIBRARIES, PROGRAMS

    return not (PROGRAMS | LIBRARIES).isdisjoint((*said, *text.split()))


def _words(text: str) -> list[str]:
    return text.lower().translate(_SEPARATORS).split()
