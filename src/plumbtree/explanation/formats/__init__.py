"""One renderer for each format. Each escapes every `str`, so a user's text stays text."""
