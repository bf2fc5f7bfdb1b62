"""The coding agents' payloads, transcripts and hook settings."""
