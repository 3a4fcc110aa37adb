"""E-mail about jobs."""
