"""Runs a view: off the event loop, on one set of bundles, with a mistake shown as a page or a refusal."""

import re
from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import TypeVar

import msgspec
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response

from sourcebook_indexer.base.errors import NotFound, SourcebookError
from sourcebook_indexer.bundle import Bundle
from sourcebook_service.exchange import CLIENT_GONE, read_json, while_connected
from sourcebook_service.service import Service
from sourcebook_service.tools.arguments import read_arguments
from sourcebook_service.tools.tool import A, Context, R, Tool
from sourcebook_service.web import responses
from sourcebook_service.web.render.process import Renderer
from sourcebook_service.web.urls import Urls

T = TypeVar("T")
View = Callable[["Visit"], Response]
Endpoint = Callable[[Request], Awaitable[Response]]

# What a tool's message should call the things that a person sees here.
SPELLINGS = {
    "code__changes": "Changes, in the menu of versions,",
    "code__find": "the file finder",
    "code__grep": "Grep",
    "code__ls": "the file tree",
    "code__read": "Source",
    "code__references": "References",
    "code__search": "the search of the source",
    "code__symbols": "Definitions",
    "docs__get_doc": "Docs",
    "docs__list_docs": "the list of documents",
    "docs__search_docs": "Search",
}
SUGGESTIONS = re.compile(r"(.*) Did you mean one of: (.*?)\?($|\s.*)", re.DOTALL)


class NoProjectChosen(SourcebookError):
    pass


class HelpSite:
    def __init__(self, service: Service) -> None:
        self.service = service
        self.renderer = Renderer()

    async def run(self, request: Request, work: Callable[["Visit"], T]) -> T:
        return await self.service.toolbox.run("Help", lambda context: work(Visit(self, request, context)))

    def page(self, view: View) -> Endpoint:
        def view_or_problem(visit: Visit) -> Response:
            try:
                return view(visit)
            except NoProjectChosen:
                return _chooser(visit)
            except SourcebookError as error:
                return _problem(visit, error)

        return self.data(view_or_problem)

    def data(self, view: View) -> Endpoint:
        async def endpoint(request: Request) -> Response:
            response = await while_connected(request.receive, self.run(request, view))
            if self.service.config.settings.api_keys:
                response.headers.update(responses.BEHIND_A_KEY)
            return response

        return refusing(endpoint)


def _chooser(visit: "Visit") -> Response:
    holders = [bundle for bundle in visit.context.projects.bundles if visit.is_in(bundle)]
    if not holders:
        return _problem(visit, NotFound("no project has this page."))
    if len(holders) == 1:
        return RedirectResponse(visit.address_in(holders[0]))
    return visit.page("choose", holders=holders)


def _problem(visit: "Visit", error: SourcebookError) -> Response:
    """Suggestions are of what the address names: documents, paths or tools."""
    kind, is_missing = visit.view.partition("/")[0], isinstance(error, NotFound)
    parts = SUGGESTIONS.fullmatch(str(error)) if is_missing and visit.request.path_params else None
    return visit.page(
        "problem",
        responses.status_of(error),
        heading="Not found" if is_missing else "This cannot be shown",
        error=parts[1] + parts[3] if parts else error,
        suggestions={each: visit.urls.help(f"{kind}/{each}") for each in parts[2].split(", ")}
        if parts
        else {},
    )


def refusing(endpoint: Endpoint) -> Endpoint:
    async def guarded(request: Request) -> Response:
        try:
            return await endpoint(request)
        except SourcebookError as error:
            return responses.refusal(error)
        except ClientDisconnect:
            return Response(status_code=CLIENT_GONE)

    return guarded


async def read_body(request: Request, shape: type[T]) -> T:
    try:
        return msgspec.convert(await read_json(request.receive), shape)
    except msgspec.ValidationError as error:
        raise SourcebookError(f"the request is not as expected: {error}.") from None


class Visit:
    """One request, as a view sees it."""

    def __init__(self, site: HelpSite, request: Request, context: Context) -> None:
        self.request = request
        self.context = msgspec.structs.replace(
            context, highlights=True, spell=lambda name: SPELLINGS.get(name, name)
        )
        self.uncut = msgspec.structs.replace(self.context, capped=False)
        """For answers that the page shows whole. It has no limit of size or time."""
        self.renderer = site.renderer
        self.toolbox = site.service.toolbox
        self.settings = site.service.config.settings
        self.project = self.get("project")

    def get(self, name: str) -> str:
        return self.request.path_params.get(name) or self.request.query_params.get(name, "")

    def number(self, name: str) -> int:
        text = self.get(name) or "0"
        if not (text.isdecimal() and len(text) < 10):
            raise SourcebookError(f'"{name}" must be a whole number.')
        return int(text)

    @cached_property
    def bundle(self) -> Bundle:
        if not self.project and len(self.context.projects.searched()) > 1:
            raise NoProjectChosen("several projects are loaded. Set project to one of them.")
        return self.context.projects.pick(self.project)

    @cached_property
    def chosen(self) -> Bundle | None:
        """`bundle`, for a view that can do without one."""
        try:
            return self.bundle
        except SourcebookError:
            return None

    @cached_property
    def urls(self) -> Urls:
        return self.urls_of(self.chosen.label if self.chosen else "")

    def urls_of(self, label: str) -> Urls:
        return Urls.under(self.request).of(label if self.context.projects.several else "")

    @cached_property
    def view(self) -> str:
        """The address after `/help/`."""
        path: str = self.request.scope["path"].removeprefix(self.request.scope.get("root_path", ""))
        return path.removeprefix("/help").lstrip("/")

    def is_in(self, bundle: Bundle) -> bool:
        """Whether a bundle has the document, the file or the folder that the address names."""
        named = self.request.path_params
        if id := named.get("id", "").strip("/"):
            return bool(bundle.docs.identify(id)) or any(
                each.id.startswith(f"{id}/") for each in bundle.docs.entries
            )
        path = named.get("path", "").strip("/")
        return not path or bool(bundle.snapshot.without(self.context.private_files).ranges(path))

    def address_in(self, bundle: Bundle) -> str:
        return self.urls_of(bundle.label).help(self.view, **self.request.query_params)

    def arguments(self, declared: type[A], /, **given: object) -> A:
        present = {name: value for name, value in given.items() if value != ""}
        return read_arguments(declared, {"project": self.project} | present)

    def use(self, tool: Tool[A, R], /, **given: object) -> R:
        return tool.run(
            self.context, self.arguments(tool.arguments, **given | {"project": self.bundle.label})
        )

    def use_uncut(self, tool: Tool[A, R], /, **given: object) -> R:
        return tool.run(self.uncut, tool.arguments(project=self.bundle.label, **given))

    def page(self, template: str, status: int = 200, /, **values: object) -> Response:
        frame = {
            "urls": self.urls,
            "bundle": self.chosen,
            "projects": self.context.projects,
            "has_help": not self.settings.helpagent.disable,
            "has_keys": bool(self.settings.api_keys),
            "visit": self,
            "asked": self.request.query_params,
        }
        return responses.html(template, status, **frame | values)
