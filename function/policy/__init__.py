"""May this route exist? Networks' rules, conflicts, quotas, and who is first."""
