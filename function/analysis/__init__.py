"""What gets through, and what would mend it. Only `words` makes sentences and commands."""
