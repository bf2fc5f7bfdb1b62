"""The learning loop: from claims and git's history to patterns, goals and curated lessons."""
