"""Candidates that search the web: by their provider's own search, or through tools."""
