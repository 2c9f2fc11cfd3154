"""Answers that were collected elsewhere.

The file is read whole, as a `Sheet`. `crowd` and `tools` put other programs' exports under Ulam's
headers, `own_headers` does so for people's tables, and `rows` reads those headers.
"""
