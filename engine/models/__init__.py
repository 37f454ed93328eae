"""One small interface to hosted and local models."""
