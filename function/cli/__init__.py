"""The subcommands. None of them is imported by the server."""
