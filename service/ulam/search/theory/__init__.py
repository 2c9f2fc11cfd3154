"""The structure of a pool, and what Nowak (2009) proves about searching it."""
