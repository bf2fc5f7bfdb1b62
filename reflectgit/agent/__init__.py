"""Answer a coding agent's hooks, and learn from its conversations."""
