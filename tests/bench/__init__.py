"""Benchmarks against OpenSSH on the lab: `./run bench`. docs/performance.md has the figures."""
