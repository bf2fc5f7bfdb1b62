"""A small mutable object that is kept as JSON between runs."""

from typing import Self

from reflectgit.base.json_text import Json


class SavedState:
    """A subclass sets each attribute to its blank value in `__init__`."""

    @classmethod
    def from_json(cls, saved: object) -> Self:
        """Take the saved values that have the right type, and leave the others blank."""
        state = cls()
        if isinstance(saved, dict):
            blank = vars(state)
            blank |= {key: saved[key] for key in blank if type(saved.get(key)) is type(blank[key])}
        return state

    def to_json(self) -> Json:
        return vars(self)
