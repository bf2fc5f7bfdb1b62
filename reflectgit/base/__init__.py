"""What every feature needs: errors, limits, text, dates, ids, globs and terminal lines.

The names that nearly every module uses can be imported from here. Records are named tuples, since
importing `dataclasses` costs a hook half an interpreter start.
"""

from reflectgit.base.errors import (
    GitError,
    MalformedError,
    MalformedFileError,
    NotARepositoryError,
    NotIndexedError,
    Problem,
    ReflectError,
    UnsafeError,
    UsageError,
)
from reflectgit.base.json_text import Json
from reflectgit.base.progress import Progress, quietly
from reflectgit.base.text import clip, one_line, plural, words

__all__ = ["GitError", "MalformedError", "MalformedFileError", "NotARepositoryError"]
__all__ += ["NotIndexedError", "Problem", "ReflectError", "UnsafeError", "UsageError"]
__all__ += ["Json", "Progress", "clip", "one_line", "plural", "quietly", "words"]
