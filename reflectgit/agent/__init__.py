"""What to do in an agent's conversation."""
