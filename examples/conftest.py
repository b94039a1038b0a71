"""Looking for doctests would run each script, and leave its pictures in the current folder."""

collect_ignore_glob = ["*.py"]
