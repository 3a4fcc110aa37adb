"""From what a user hands in to a checked request. Nothing is saved."""
