"""The `plumbtree` command.

A command's module only declares options. It imports the work when it runs, so `--help` is instant.
"""

import typer

from plumbtree.cli import commands, fit, options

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
    Examples:
      plumbtree fit examples/penguins.csv --target species --output penguins.model
      plumbtree predict penguins.model examples/penguins.csv
      plumbtree verify penguins.model examples/penguins.csv

    \b
    Exit codes:
      0  done
      1  verify could not confirm the model
      2  a wrong option, parameter or column name
      3  a file that cannot be read or written, or data that cannot be used
      4  out of memory
    """


for work in (fit.fit, commands.predict, commands.evaluate, commands.explain, commands.verify):
    app.command()(options.command(work))
