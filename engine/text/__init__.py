"""Small tools for plain text: numbers, quotes, passages and control characters."""
