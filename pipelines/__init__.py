"""Steps that wait for one another, and share a folder."""
