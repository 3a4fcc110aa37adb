"""Sharing with other users, and asking the centre's staff for help."""
