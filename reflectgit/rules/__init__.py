"""Decide whether a tool call or a change breaks a lesson's rule."""
