"""Work done in the background: in a child process, or by `ulam worker` from a Redis queue."""
