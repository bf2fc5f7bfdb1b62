import pytest

from reflectgit.importing import detect_format
from reflectgit.importing.model import Found, Source


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """Read a text as a file of this name, with no repository around it."""
    file = tmp_path_factory.mktemp("source") / "file.md"

    def read(text, name="CLAUDE.md", format_name=""):
        file.write_text(text)
        source = Source(
            str(file), name, name, format_name or detect_format.by_place(name), inside=True
        )
        return [each for each in detect_format.read(source) if isinstance(each, Found)]

    return read
