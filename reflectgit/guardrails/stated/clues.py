"""Tell cheaply whether a text could state a rule, before the grammar is loaded."""

from reflectgit.base.text import words

_DIRECTING = words("""
    never not no don dont stop quit avoid always must only instead rather before prior banned
    forbidden prohibited disallowed off alone away out use uses using whenever every each any after
    refrain nobody cannot shouldn mustn shouldnt can prefer switched moved migrated sync frozen
    when if leave together ban aren isn readonly nevr nver neve alwyas alwys allways insted instaed
""")
_ACTS = words("""
    push pushes pushing pushed commit commits committing amend amending rebase rebasing hooks hook
    reset resets stash lockfile lockfiles lock folder directory dir edit editing touch touching
    modify modifying alone import print eval changelog
""")
_SEPARATORS = str.maketrans(dict.fromkeys(",.;:!?'\u2019\"\u201c\u201d()*-\u2014", " "))


def may_state_a_rule(text: str) -> bool:
    """Whether it has a word that directs, and something that a rule could be about."""
    said = set(text.lower().translate(_SEPARATORS).split())
    if said.isdisjoint(_DIRECTING):
        return False
    if any(mark in text for mark in ("`", "/", "--", "()")) or not said.isdisjoint(_ACTS):
        return True
    from reflectgit.guardrails.stated.code_patterns import LIBRARIES
    from reflectgit.guardrails.stated.programs import PROGRAMS

    dotted = any("." in word.rstrip(".") for word in text.split())
    return dotted or not said.isdisjoint(PROGRAMS | LIBRARIES) or "-" in text
