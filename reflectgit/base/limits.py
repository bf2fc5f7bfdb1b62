"""Bounds on input, well above real use. docs/formats.md lists them."""

STORE_FORMAT = 1

FILE_BYTES = 256 * 1024
FRONT_MATTER_DEPTH = 12
FRONT_MATTER_ALIASES = 50
FRONT_MATTER_VALUES = 20_000
TITLE_CHARS = 500
QUERY_CHARS = 64 * 1024
PAYLOAD_BYTES = 8 * 1024 * 1024
REPORT_FIELD_CHARS = 4_000
RECORD_PATHS = 100

# Past this many, git is asked about all paths: their names would not fit on a command line.
COMMAND_LINE_PATHS = 200
