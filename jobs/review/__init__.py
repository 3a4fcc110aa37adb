"""After a job's end: its diagnosis and usage, and the jobs that go on from it."""
