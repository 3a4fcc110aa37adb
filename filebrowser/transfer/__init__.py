"""Bytes on their way up and down."""
