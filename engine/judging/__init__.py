"""The panel, and rounds of judging."""
