"""What a preview has found, as values: verdicts, changes, and what was not checked."""
