"""The HTML page. Its markup, styles and scripts are in templates/browse."""
