"""The subcommands: each has a `run(options)`."""
