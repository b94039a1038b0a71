"""`python -m plumbtree` is the `plumbtree` command."""

from plumbtree.cli import app

if __name__ == "__main__":
    app(prog_name="plumbtree")
