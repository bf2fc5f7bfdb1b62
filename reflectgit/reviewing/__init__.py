"""Validate the store, and report on a range of commits."""
