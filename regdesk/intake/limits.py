"""Sizes past which a file or a report is refused."""

REPORT_CHARACTERS = 2_000_000
DOCUMENT_CHARACTERS = 100_000_000  # A document of many reports, or a web page, is held in memory whole.
LINE_CHARACTERS = 32_000_000  # One line or cell of a text file. An HL7 segment may hold an attachment.
COLUMNS = 2_000
ROWS_IN_A_SHEET = 1_048_576
PDF_PAGES = 1_000
XML_RECORD_BYTES = 10_000_000  # One row or patient. libxml2 sets the same limit on one value.
XML_DEPTH = 256  # libxml2 enforces it.

UNPACKED_BYTES = 20_000_000_000
EXPANSION = 250  # Unpacked size over packed size,
FREE_EXPANSION_BYTES = 100_000_000  # which applies only above this size.
