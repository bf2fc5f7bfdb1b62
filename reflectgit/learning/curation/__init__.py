"""Propose lessons to retire, merge or mend."""
