"""For those who run a site: its health, metrics, checks and backups."""
