"""The compiled loops. They hold no Python lock while they work."""
