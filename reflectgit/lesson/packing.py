"""A lesson as the bytes that a cache keeps."""

import marshal
from typing import Any

from reflectgit.lesson.model import Anchor, Entity, Lesson, Relation


def plain(value: Any) -> Any:
    """Turn named tuples into the plain ones that `marshal` takes."""
    return tuple(map(plain, value)) if isinstance(value, tuple) else value


def unpack(packed: bytes | memoryview) -> Lesson:
    lesson = Lesson._make(marshal.loads(packed))
    return lesson._replace(
        anchors=tuple(map(Anchor._make, lesson.anchors)),
        entities=tuple(map(Entity._make, lesson.entities)),
        relations=tuple(map(Relation._make, lesson.relations)),
    )


def pack(lesson: Lesson) -> bytes:
    return marshal.dumps(plain(lesson), 4)
