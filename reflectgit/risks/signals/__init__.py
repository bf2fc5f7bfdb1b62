"""Find what a change does that needs review, whatever its files are called."""
