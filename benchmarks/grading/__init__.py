"""How well Ulam grades free text."""
