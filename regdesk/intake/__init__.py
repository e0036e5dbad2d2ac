"""Reads the files that registries have.

`opening.open_source` takes a file of reports to a `Source`, whose `read` gives each report or rejected row.

    formats/   finds a file's format and reads it: a table as rows of text, and any other file as reports
    tables/    finds a sheet's header, and gives the rows below it
    columns/   works out which column of a table holds what
    rows/      turns a table's rows into reports
    registry/  reads the registry's own coded tumors
"""
