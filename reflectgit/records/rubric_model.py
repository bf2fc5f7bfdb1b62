"""The result of a self-review, as a record holds it."""

from typing import Any, NamedTuple

from reflectgit.base.errors import MalformedError


class Mark(NamedTuple):
    passed: bool
    note: str


class Answer(NamedTuple):
    question: str
    answer: str
    caught: bool


class Rubric(NamedTuple):
    scale: str
    round: int  # 0 for the first pass, then one for each revision
    marks: dict[str, Mark]
    revisions: tuple[str, ...] = ()
    adversarial: tuple[Answer, ...] = ()
    complete: bool = False

    @property
    def failed(self) -> tuple[str, ...]:
        return tuple(name for name, mark in self.marks.items() if not mark.passed)

    @property
    def failures(self) -> list[str]:
        return [f"{name}: {self.marks[name].note}" for name in self.failed]

    def to_json(self) -> dict[str, Any]:
        return {
            "scale": self.scale,
            "round": self.round,
            "complete": self.complete,
            "dimensions": {
                name: {"verdict": "pass" if mark.passed else "fail", "note": mark.note}
                for name, mark in self.marks.items()
            },
            "revisions": list(self.revisions),
            "open_risks": self.failures if self.complete else [],
            "adversarial": [answer._asdict() for answer in self.adversarial],
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Rubric":
        try:
            return cls(
                str(data["scale"]),
                int(data["round"]),
                {
                    name: Mark(mark["verdict"] == "pass", str(mark["note"]))
                    for name, mark in data["dimensions"].items()
                },
                tuple(map(str, data["revisions"])),
                tuple(
                    Answer(str(each["question"]), str(each["answer"]), bool(each["caught"]))
                    for each in data["adversarial"]
                ),
                bool(data["complete"]),
            )
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
            raise MalformedError("`rubric` is not a self-review") from None
