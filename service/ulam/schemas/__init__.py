"""The JSON that crosses the wire, shared by the server and the client."""
