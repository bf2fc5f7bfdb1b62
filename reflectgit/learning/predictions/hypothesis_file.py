"""Where `check` finds the parser of hypotheses."""

from reflectgit.learning.hypothesis_file import parse as parse
