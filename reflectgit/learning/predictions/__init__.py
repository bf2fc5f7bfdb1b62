"""Stated confidence, and how it turned out."""
