"""Find the commits that were reverted or fixed."""
