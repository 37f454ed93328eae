"""What people touch: the commands and the terminal app."""
