"""Draft lessons from other sources."""
