"""What a job uses while it runs, and what its user should know of that."""
