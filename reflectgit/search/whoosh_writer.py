"""Have Whoosh write one immutable index in a folder of its own. `whoosh_reader` reads it."""

import os
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # its string escapes predate Python 3.12
    import whoosh.writing  # noqa: F401
    from whoosh.codec.whoosh3 import W3Codec
    from whoosh.fields import ID, Schema
    from whoosh.filedb.filestore import FileStorage

FIELD = "terms"
_BLOCK_POSTINGS = 8192


def build(folder: str, documents: Iterable[Counter[str]]) -> None:
    """Hand Whoosh each term's postings in order: its own sorting of them takes ten times as long."""
    postings: dict[str, dict[int, int]] = defaultdict(dict)
    number = -1
    for number, counts in enumerate(documents):
        for term, count in counts.items():
            postings[term][number] = count
    os.makedirs(folder)
    index = FileStorage(folder).create_index(Schema(**{FIELD: ID()}))
    writer = index.writer(codec=W3Codec(blocklimit=_BLOCK_POSTINGS, compression=0))
    for _ in range(number + 1):
        writer.add_document()
    field = writer.fieldwriter
    field.start_field(FIELD, writer.schema[FIELD])
    for encoded, term in sorted((term.encode("utf-8", "replace"), term) for term in postings):
        field.start_term(encoded)
        for number, count in postings[term].items():
            field.add(number, count, b"", 0)
        field.finish_term()
    writer.commit()
