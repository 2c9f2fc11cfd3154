"""The certificate, the measured score, the forecast and machines as annotators."""
