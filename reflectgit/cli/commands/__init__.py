"""The commands. Each is a function that its options decorate.

A command with a module of its own is that module's `run`, and the module's docstring is its help.
One of a family (`parser.FAMILIES`) is `run_NAME`, and has its help as its own docstring.
"""
