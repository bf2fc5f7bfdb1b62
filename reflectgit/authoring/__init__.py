"""Change lessons: add, edit, drafts, feedback and sources."""
