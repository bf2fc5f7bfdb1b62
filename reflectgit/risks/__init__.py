"""Judge how risky a diff is."""
