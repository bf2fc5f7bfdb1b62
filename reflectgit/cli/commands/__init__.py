"""One module for each command. Its docstring is its help, and its options decorate its `run`."""
