"""One module for each file format. To add a format:

1. In `detection.py`, add it to `FileFormat`, and have `detect_format` know it by its first bytes.
2. Write its module. A table gives a `Sheet` for each sheet, as `xls.py` does. A document gives its pages' text, as
   `pdf/reader.py` does. Any other file of reports is a `Source`, as in `hl7/source.py`.
3. In `readers.py`, add its case to `open_reader`. mypy fails until you do.

A reader accounts for every word: what it cannot put into a report's text must give that report a reason for review.
"""
