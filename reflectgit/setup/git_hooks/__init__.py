"""Get our two hooks run, beside whatever else manages a repository's hooks."""
