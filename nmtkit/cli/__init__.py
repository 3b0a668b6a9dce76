"""The `nmtkit` command: one thin module per subcommand, and the only layer that prints."""
