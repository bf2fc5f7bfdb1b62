"""What happens before and after a commit."""
