"""What recurs, and the goals that follow from it."""
