"""Lessons from the review comments of pull requests and merge requests."""
