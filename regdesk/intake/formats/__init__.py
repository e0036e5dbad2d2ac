"""One module for each file format. To add a format:

1. In `detection.py`, add it to `FileFormat`, and have `detect_format` know it by its first bytes.
2. Write its module. A table gives a `Sheet` for each sheet, as `xls.py` does. A file that is one report gives its
   text, as `pdf.py` does. A file of many reports is a `Source`, as in `hl7_source.py`.
3. In `readers.py`, add its case to `open_reader`. mypy fails until you do.
"""
