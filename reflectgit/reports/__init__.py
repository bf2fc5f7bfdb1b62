"""The reports for a person to read: `check`, `review`, and the HTML page of `browse`."""
