"""Bringing results in, and publishing them."""
