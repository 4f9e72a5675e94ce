"""A folder for each command, and what they share."""
