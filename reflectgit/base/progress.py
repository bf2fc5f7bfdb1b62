"""How a long job lets its caller show progress."""

from collections.abc import Iterable
from typing import Protocol, TypeVar

_Item = TypeVar("_Item")


class Progress(Protocol):
    def __call__(self, label: str, items: Iterable[_Item], /) -> Iterable[_Item]: ...


def quietly(label: str, items: Iterable[_Item], /) -> Iterable[_Item]:
    return items
