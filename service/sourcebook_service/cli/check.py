"""`sourcebook check`: reads a project as a build would, keeps nothing, and says what has gone stale."""

import sys
from pathlib import Path

from sourcebook_indexer.base.errors import SourcebookError, counted
from sourcebook_indexer.base.progress import silent
from sourcebook_indexer.builder.contents import take_snapshot
from sourcebook_indexer.builder.documents import gather_documents
from sourcebook_indexer.builder.recipe import recipe_of
from sourcebook_indexer.compare.check import Problem, current_pages, page_problems
from sourcebook_indexer.compare.citations import Citations
from sourcebook_indexer.compare.links import Destinations
from sourcebook_indexer.compare.writer import surface_of
from sourcebook_indexer.project.model import Project
from sourcebook_indexer.sources.openers import open_source
from sourcebook_indexer.store.scratch import scratch_folder
from sourcebook_indexer.symbols.public import PublicApi
from sourcebook_indexer.symbols.writer import write_symbols
from sourcebook_service.appconfig.examples import unknown_settings
from sourcebook_service.cli.command import command
from sourcebook_service.cli.output import print_json, print_lines, remark, styled, until_reader_leaves
from sourcebook_service.cli.reading import JSON


@command("[SOURCE]", JSON)
def check_command(source: str = ".", *, as_json: bool) -> None:
    """Find dead links, missing includes, and names and settings that the project lacks.

    SOURCE is what `index` takes; by default, this folder. The exit status is 1 if anything is found.
    """
    with open_source(source) as project, scratch_folder() as scratch:
        pages, problems = _check(project, scratch)
    with until_reader_leaves():
        if as_json:
            print_json({"pages": pages, "problems": [problem._asdict() for problem in problems]})
        else:
            print_lines(styled(str(problem)) for problem in problems)
            remark(f"{counted(len(problems), 'problem')} in {counted(pages, 'page')}.")
    sys.exit(1 if problems else 0)


def _check(project: Project, scratch: Path) -> tuple[int, list[Problem]]:
    if not project.files:
        raise SourcebookError(f"nothing to check in {project.root}. Name a folder with documents.")
    take_snapshot(scratch, project, silent)
    table = write_symbols(scratch, project.name, None, silent, project.origin)
    api = PublicApi(table)
    documents = gather_documents(table.snapshot, recipe_of(project), api)
    pages = current_pages(documents)
    destinations, citations = Destinations(project, documents), Citations(surface_of(api), table)
    problems = {problem for page in pages for problem in page_problems(page, destinations, citations)}
    return len(pages), sorted(problems.union(unknown_settings(table.snapshot, pages)))
