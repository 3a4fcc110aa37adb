"""From a scheduler's id to the job's end: polls, and what follows from their answers."""
