"""The commands. Each is a `run_NAME` that its options decorate, with its help as its docstring."""
