"""Requests for help, from a job's page to the centre's staff."""
