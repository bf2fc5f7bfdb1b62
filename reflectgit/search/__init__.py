"""Index, rank and recall lessons."""
