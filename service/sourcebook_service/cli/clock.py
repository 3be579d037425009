"""`sourcebook now`."""

import click

from sourcebook_indexer.library.projects import Projects
from sourcebook_service.cli.reading import Reader, json_option
from sourcebook_service.tools.clock import NOW, NowArguments


@click.command("now")
@click.argument("timezone", default="")
@json_option
def now_command(timezone: str, as_json: bool) -> None:
    """Print the time, also in an IANA TIMEZONE."""
    Reader(Projects([]), as_json).answer(NOW, NowArguments(timezone=timezone))
