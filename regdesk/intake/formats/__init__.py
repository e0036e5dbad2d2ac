"""One module for each file format, and the detection of which format a file has."""
