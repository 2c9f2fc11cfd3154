"""Bytes to rows. A format is a module whose `read` gives a table, or None for another's file."""

from ulam.files.formats import delimited, foreign, json_table, parquet, workbook

# The first to take a file reads it. Any text passes for CSV, so that comes last.
FORMATS = (parquet.read, workbook.read, foreign.refuse, json_table.read, delimited.read)
