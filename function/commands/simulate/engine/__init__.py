"""Run the real function against the sandbox, and play the parties that the sandbox lacks."""
