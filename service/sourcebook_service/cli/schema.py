"""`sourcebook schema`."""

import click

from sourcebook_service.cli.reading import Reader, reads_bundles
from sourcebook_service.tools.config.schema import GET_CONFIG_SCHEMA, SchemaArguments


@click.command("schema")
@click.argument("key", default="")
@reads_bundles
def schema_command(reader: Reader, key: str, project: str) -> None:
    """Describe a configuration key, such as 'models.*.ttl'.

    Prints its type, default, allowed values, limits and child keys. Without KEY, lists the top level.
    """
    reader.answer(GET_CONFIG_SCHEMA, SchemaArguments(path=key, project=project))
