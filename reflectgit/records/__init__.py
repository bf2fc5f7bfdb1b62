"""Reflection records, self-reports and the rubric."""
