"""What a cluster says of itself: its load, modules and environments."""
