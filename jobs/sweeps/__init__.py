"""A table whose rows become the tasks of one array."""
