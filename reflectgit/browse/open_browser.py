"""Hand a file to the user's browser, without ever waiting on one."""

import os
import subprocess
import sys
from pathlib import Path

from reflectgit.base.programs import start_detached

_OPEN = "import sys, webbrowser; sys.exit(not webbrowser.open(sys.argv[1]))"
_DESKTOP_VARIABLES = ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")
_WAIT_SECONDS = 1.0


def open_page(file: str) -> bool:
    """Open a file, and tell whether a browser seems to have taken it."""
    if sys.platform not in ("darwin", "win32") and not any(map(os.environ.get, _DESKTOP_VARIABLES)):
        return False
    # `webbrowser` waits for some browsers to quit, so it gets a process of its own. Without TERM it
    # leaves text browsers alone, and with -I and another folder it runs nothing from the clone.
    try:
        opener = start_detached(
            (sys.executable, "-I", "-S", "-c", _OPEN, Path(file).as_uri()),
            cwd=os.path.dirname(sys.executable),
            env={name: value for name, value in os.environ.items() if name != "TERM"},
        )
        return opener.wait(_WAIT_SECONDS) == 0
    except subprocess.TimeoutExpired:
        return True
    except OSError:
        return False
