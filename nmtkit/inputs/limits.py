"""Sizes past which input is refused. docs/input.md lists them for users."""

LINE_CHARACTERS = 1_000_000
SEQUENCE_TOKENS = 4096
"""The longest sequence that a model reads or writes at once; attention is quadratic in it."""
PROMPTED_TOKENS = 512
"""For a sentence that a language model translates whole; its prompt may have twice as many more."""
TEMPLATE_CHARACTERS = 20_000
"""For what a chat template writes."""
TEMPLATE_SECONDS = 10
TEMPLATE_MEMORY_BYTES = 1 << 30
BEAM = 1000
JSON_DEPTH = 64
DOCUMENT_BYTES = 256 << 20
"""For files that must be read whole: JSON, TOML and `tang.npz`."""
TRANSLATED_CHARACTERS = 50_000_000
"""For a document, which is translated whole. A file of lines has no limit."""
FIREFOX_BYTES = 512 << 20
"""For a model in Firefox's format, unpacked. Mozilla's largest has 60 MB."""
MARKUP_DEPTH = 2000
MARKDOWN_DEPTH = 100
XML_DEPTH = 200
PARSED_CHARACTERS = 5_000_000
"""For YAML and reStructuredText, whose parsers are slow."""
FILE_BYTES = 256 << 20
"""For a file that is translated, and for all that an archive unpacks to."""
ARCHIVE_MEMBERS = 10_000
PDF_SECONDS = 60
PDF_MEMORY_BYTES = 2 << 30
REQUEST_BYTES = 1_000_000
REQUEST_TEXTS = 5000
REQUEST_HEAD_BYTES = 65_536
UPLOAD_BYTES = 20_000_000
HELD_BYTES = 200_000_000
"""For all the requests that a server holds at once, and again for its files that wait to be fetched."""
ALTERNATIVES = 10
REQUEST_POEMS = 5
REQUEST_POEM_CHARACTERS = 1000
LAYERS = 128
WIDTH = 16_384
FEED_FORWARD = 65_536
VOCABULARY = 2_000_000
PARAMETERS = 4_000_000_000
CORPUS_WEIGHT = 100
LABELS = 10_000
THREADS = 1024
POEM_LINES = 128
"""For a poem that is written."""
POEM_CHARACTERS = 100_000
"""For one that is read."""
