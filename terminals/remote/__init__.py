"""Bash that runs on the login node."""
