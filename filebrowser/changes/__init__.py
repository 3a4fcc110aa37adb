"""Copying, moving, deleting and the other changes to files."""
