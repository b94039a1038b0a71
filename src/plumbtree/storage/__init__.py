"""Model files, and the checks on any model that comes from outside. See docs/model-files.md."""
