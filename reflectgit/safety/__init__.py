"""Find credentials, personal data and unsafe advice in text."""
