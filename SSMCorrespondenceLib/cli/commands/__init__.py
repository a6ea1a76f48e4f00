"""One module per command, named after it, whose docstring is its help.

Each has `add_arguments(parser)` and `run(arguments, console)`. It imports numerical code inside
`run`, so that `--help` stays instant.
"""
