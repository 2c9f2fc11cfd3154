"""Several files, long tables and logs, joined on the item's id into one wide table.

`items` decides which rows are about the same item, `outputs` which are by the same hypothesis,
and `classes` what the classes of a log are. `join` feeds them.
"""
