"""Parse lessons, and list the visible ones."""
