"""Rules with their clues, so that a call unpacks only the lessons that it could break."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from reflectgit.guardrails.model import Guard
    from reflectgit.lesson.model import RuleKind

# All that a text must hold to break a rule: one of the lower-case texts of each choice.
Clues = tuple[tuple[str, ...], ...]


class RuleBook:
    """`packed` has each guard as plain tuples, and `clues` each rule's, with its guard's index."""

    def __init__(self, packed: list[Any], clues: dict[str, list[tuple[int, Clues]]]) -> None:
        self.packed, self.clues = packed, clues
        self._guards: dict[int, Guard] = {}

    def has(self, *kinds: "RuleKind") -> bool:
        return any(kind in self.clues for kind in kinds)

    def guards(self, kind: "RuleKind | None" = None) -> "list[Guard]":
        """List all the guards, or those with a rule of one kind."""
        indexes = dict(self.clues.get(kind, ())) if kind else range(len(self.packed))
        return list(map(self._guard, indexes))

    def suspects(self, kind: "RuleKind", text: str) -> "list[Guard]":
        """List the guards with a rule of this kind that the text could break."""
        text = text.lower()
        indexes = {
            index: None
            for index, clues in self.clues.get(kind, ())
            if all(any(clue in text for clue in choice) for choice in clues)
        }
        return list(map(self._guard, indexes))

    def _guard(self, index: int) -> "Guard":
        from reflectgit.guardrails.model import Guard
        from reflectgit.lesson.packing import unpack

        if index not in self._guards:
            lesson, *rest = self.packed[index]
            self._guards[index] = Guard(unpack(lesson), *rest)
        return self._guards[index]
