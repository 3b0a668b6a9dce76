"""Reading and writing files."""

from nmtkit.files.atomic import PathLike
from nmtkit.files.reading import (
    DAMAGED_GZIP,
    NOT_TEXT,
    codec_name,
    content_suffix,
    digest,
    display_name,
    file_hash,
    join_document,
    open_binary,
    opening_of,
    parse_json,
    read_aligned,
    read_array,
    read_bytes,
    read_entries,
    read_json,
    read_lines,
    read_record,
    read_text,
    read_versioned,
    strip_version,
)
from nmtkit.files.writing import write_array, write_bytes, write_json, write_lines
