"""Where `check` finds the parser of goals."""

from reflectgit.learning.goal_file import parse as parse
