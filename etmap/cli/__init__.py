"""The command line: one thin module a command, and the only layer that prints."""
