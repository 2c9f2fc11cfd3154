"""What we may say, given what we believe."""
