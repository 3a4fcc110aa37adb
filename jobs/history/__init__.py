"""Finding, exporting and removing past jobs."""
