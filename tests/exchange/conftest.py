import pytest

from reflectgit.exchange import formats
from reflectgit.exchange.reading import Found, SourceFile


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """Read a text as a file of this name, with no repository around it."""
    file = tmp_path_factory.mktemp("source") / "file.md"

    def read(text, name="CLAUDE.md", format_name=""):
        file.write_text(text)
        source = SourceFile(
            str(file), name, name, format_name or formats.by_place(name), inside=True
        )
        return [each for each in formats.read(source) if isinstance(each, Found)]

    return read
