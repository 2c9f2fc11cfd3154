"""A whole job as one zip file, for moving it between servers."""
