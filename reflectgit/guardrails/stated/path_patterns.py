"""Turn a file or a folder that was named in an instruction into a path pattern."""

import re

from reflectgit.guardrails.stated.model import Exists

_LOCK_FILES = (
    "uv.lock", "poetry.lock", "Pipfile.lock", "package-lock.json", "pnpm-lock.yaml", "yarn.lock",
    "bun.lock", "Cargo.lock", "Gemfile.lock", "composer.lock", "go.sum",
)  # fmt: skip
_MIGRATIONS = ("migrations/", "**/migrations/", "db/migrate/", "alembic/versions/")
_NICKNAMES = {
    "lockfile": _LOCK_FILES,
    "lockfiles": _LOCK_FILES,
    "lock": _LOCK_FILES,
    "changelog": ("CHANGELOG.md", "CHANGELOG.rst", "CHANGELOG"),
    "readme": ("README.md",),
    "makefile": ("Makefile",),
    "dockerfile": ("Dockerfile",),
}
_FILE = (
    r"\.[\w.*-]+|[\w.*-]+\.(?:md|rst|txt|json|ya?ml|toml|lock|sum|ini|cfg|xml|sql|csv|env|proto|snap"
    r"|py|[jt]sx?|go|rs|rb|java|kt|swift|c|h|cpp|cs|php|sh|tf|css|html)"
)


def is_path(text: str) -> bool:
    """Whether a text is shaped like a path."""
    return bool(re.fullmatch(rf"[\w.*~-]*/\S*|{_FILE}", text))


def patterns(named: str, exists: Exists) -> list[str]:
    """Find what a name stands for. One that the repository lacks has to look like a path."""
    path = named.removeprefix("./")
    if path.lower() in _NICKNAMES:
        return [name for name in _NICKNAMES[path.lower()] if exists(name)]
    if path in ("migration", "migrations"):
        return [name for name in _MIGRATIONS if exists(name)][:1]
    if not re.fullmatch(r"[\w.*][\w.*/@\[\]{},-]*", path) or ".." in path or not path.strip("./*"):
        return []
    if exists(path):
        is_folder = "*" not in path and not path.endswith("/") and exists(f"{path}/")
        return [f"{path}/" if is_folder else path]
    is_file = re.fullmatch(_FILE, path.rpartition("/")[2])
    if not (is_file or path.endswith(("/", "*")) or path.startswith(".")):
        return []
    return [f"**/{path}" if "*" not in path and exists(f"**/{path}") else path]
