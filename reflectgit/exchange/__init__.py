"""Draft lessons from other sources (`importer`), and write them for other tools (`exporter`)."""
