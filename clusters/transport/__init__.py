"""Run a command or stream bytes as a user, over SSH or on this machine. Knows no Django and no scheduler."""
