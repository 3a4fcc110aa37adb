"""A shell in the browser: on a login node, or in an interactive job. Terminals live in the web process's memory."""
