"""Reading, checking and freezing a job folder."""
