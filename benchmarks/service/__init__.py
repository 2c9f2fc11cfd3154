"""The speed and endurance of real servers, under load on loopback."""
