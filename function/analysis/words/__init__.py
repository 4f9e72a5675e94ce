"""The results of analysis as sentences and commands, for the status and for every command."""
