"""Calls to the process that owns the SSH connections. Knows no cluster and no job."""
