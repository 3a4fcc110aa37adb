"""Files and folders between this machine and a cluster. Remote paths are bytes."""
