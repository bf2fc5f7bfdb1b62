"""Read standard input that a caller may never close."""

import json
import os
import select
import sys

from reflectgit.base.errors import MalformedError

_PATIENCE_SECONDS = 1.0


def has_input(wait: float = _PATIENCE_SECONDS) -> bool:
    """Whether reading would return. Windows cannot ask that of a pipe, so there we just read."""
    if sys.stdin is None or sys.stdin.isatty():
        return False
    return os.name == "nt" or bool(select.select([sys.stdin], [], [], wait)[0])


def read_input(limit: int) -> bytearray:
    data = bytearray()
    while has_input() and (chunk := os.read(sys.stdin.fileno(), 1 << 20)):
        data += chunk
        if len(data) > limit:
            raise MalformedError(f"the payload is over the limit of {limit >> 20} MiB")
    return data


def payload_in(data: bytearray) -> dict[str, object]:
    """Parse a JSON object, or else give an empty one. PowerShell's pipes may recode the text."""
    try:
        payload = json.loads(data.decode(json.detect_encoding(data), "replace").lstrip("\ufeff"))
    except (ValueError, RecursionError):
        return {}
    return payload if isinstance(payload, dict) else {}
