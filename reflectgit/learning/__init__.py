"""The learning loop: from claims and git's history to patterns, goals and a tended store."""
