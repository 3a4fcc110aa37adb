"""Benchmarks against OpenSSH on the lab: `./run bench`. docs/reference/performance.md has the figures."""
