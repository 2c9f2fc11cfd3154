"""All SQL. Functions take a connection, or the database for one read, and return typed rows."""
