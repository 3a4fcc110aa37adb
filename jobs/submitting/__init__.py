"""From a checked request to a scheduler's id: create, stage, submit."""
