"""Decide whether a change breaks a lesson."""
