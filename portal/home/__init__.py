"""The home page: what needs its user now."""
