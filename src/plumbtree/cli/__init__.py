"""The `plumbtree` command.

A command's module only declares options. It imports the work when it runs, so `--help` is instant.
"""

import typer

from plumbtree.cli import fit

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback()
def main() -> None:
    """Decision trees and tree ensembles that you can check.

    \b
    Example:
      plumbtree fit examples/penguins.csv --target species

    \b
    Exit codes:
      0  done
      2  a wrong option, parameter or column name
      3  data that cannot be read or fitted
      4  out of memory
    """


app.command()(fit.fit)
