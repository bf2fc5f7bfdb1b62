"""Put one question to the user's own agent, through its command line."""

import os
import signal
import subprocess
from tempfile import TemporaryDirectory

from reflectgit.base.errors import ReflectError
from reflectgit.base.json_text import mapping, parse_json
from reflectgit.base.programs import find_program
from reflectgit.base.text import clip, one_line
from reflectgit.clients import protocol
from reflectgit.clients.payloads import text_in
from reflectgit.git.repo import LOCATING_VARIABLES


def ask(client: str, question: str, seconds: float) -> str:
    """Get the answer, in an empty folder and with our hooks off, so that it sets off no other run."""
    about = protocol.load(client).ABOUT
    if not about.ask_arguments:
        raise ReflectError(
            f"{about.title} cannot be asked to word a lesson", "Name another in reflect.distiller"
        )
    program = find_program(client)
    if program is None:
        raise ReflectError(f"`{client}` is not on PATH", "Install it, or unset reflect.distiller")
    env = {name: value for name, value in os.environ.items() if name not in LOCATING_VARIABLES}
    with (
        TemporaryDirectory(prefix="reflectgit-") as folder,
        subprocess.Popen(
            (program, *about.ask_arguments),
            cwd=folder,
            env={**env, "REFLECTGIT_DISABLE": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
            encoding="utf-8",
            errors="replace",
        ) as process,
    ):
        try:
            answer, complaint = process.communicate(question, seconds)
        except subprocess.TimeoutExpired:
            if os.name == "nt":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)
            raise ReflectError(f"`{client}` gave no answer in {seconds:g} seconds") from None
    wrapped = mapping(parse_json(answer)) if about.answer_key and not process.returncode else {}
    if process.returncode or wrapped.get("is_error"):
        raise ReflectError(f"`{client}` failed: {clip(one_line(complaint or answer), 300)}")
    return text_in(wrapped.get(about.answer_key)) if wrapped else answer
