"""Write lessons for agents with no hooks, and for other tools."""
