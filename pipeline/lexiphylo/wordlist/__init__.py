"""A user's own table, read."""
