"""HTTP: each route checks who is calling, and hands over to a use case in `jobs`."""
