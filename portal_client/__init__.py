"""The researcher's commands. They use only the public API, and nothing that Windows lacks."""
