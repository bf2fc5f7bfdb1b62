"""Look through a client's own folders."""


def matching(folder: str, pattern: str) -> list[str]:
    """List what matches a glob below a folder, whose own name is taken as it is."""
    from glob import escape, glob

    return sorted(glob(f"{escape(folder)}/{pattern}"))
