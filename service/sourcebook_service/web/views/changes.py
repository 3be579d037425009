"""What changed between two loaded versions."""

from itertools import groupby

from starlette.responses import Response
from starlette.routing import Route

from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_service.tools.code.changes import CHANGES, heading
from sourcebook_service.web.site import HelpSite, Visit


def routes(site: HelpSite) -> list[Route]:
    return [Route("/help/changes", site.page(changes))]


def changes(visit: Visit) -> Response:
    versions = visit.context.projects.versioned.get(visit.bundle.manifest.name, [])
    others = [each for each in versions if each is not visit.bundle]
    asked = {name: visit.get(name) for name in ("since", "name", "offset")}
    try:
        result = visit.use(CHANGES, **asked)
    except SourcebookError as error:
        return visit.page("changes", others=others, result=None, error=error, is_mistake=True)
    groups = [(title, list(group)) for title, group in groupby(result.changes, heading)]
    more = result.notice and visit.urls.help("changes", **asked | result.notice.resume)
    return visit.page("changes", others=others, result=result, groups=groups, error=None, more=more)
