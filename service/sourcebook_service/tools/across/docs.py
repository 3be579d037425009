"""A docs search of several projects. The search ranks them together; here they are chosen and labelled."""

import re
from contextlib import suppress

from msgspec.structs import replace

from sourcebook_indexer.base.errors import NotFound
from sourcebook_indexer.bundle import Bundle
from sourcebook_indexer.library.projects import Projects
from sourcebook_service.tools.across import choice
from sourcebook_service.tools.answering import holds
from sourcebook_service.tools.docs.search import SearchArguments, search_docs
from sourcebook_service.tools.docs.search_result import SearchResult, render_search
from sourcebook_service.tools.paging import byte_length
from sourcebook_service.tools.tool import SHORT_REPLY_BYTES, Context, Notice


def search_across(tool: object, context: Context, arguments: SearchArguments) -> SearchResult:
    context = replace(context, share=1 - choice.PREFACE_SHARE)
    if arguments.project:
        asked = context.projects.pick(arguments.project)
        result = _with_reexports(context, [asked], arguments)
        result.project = asked.label
        _label(result, [])
    else:
        result = _in_all(context, arguments)
    count, room = len(result.hits), context.room(SHORT_REPLY_BYTES)
    while result.hits[1:] and byte_length(render_search(result)) > room:
        result.hits.pop()
        result.notice = Notice(f"Showing {len(result.hits)} of {count} hits to fit")
    return result


def _in_all(context: Context, arguments: SearchArguments) -> SearchResult:
    found = choice.named_projects(context, arguments.query, is_query=True)
    named = found.meant
    leading = None
    with suppress(NotFound):
        leading = _with_reexports(context, named, replace(arguments, query=found.rest)) if named else None
    bundles = choice.all_projects(context, found)
    remarks = choice.unready_remarks(context, but=bundles)
    try:
        result = _search(context, bundles, arguments)
    except NotFound as error:
        if not leading:
            raise NotFound("\n".join([str(error), *remarks])) from None
        result = leading
    # A project that lacks one of the other words, which another has, was named by chance.
    if leading and (result.remarks or not leading.remarks):
        labels = {each.label for each in named} | {hit.project for hit in leading.hits}
        others = [hit for hit in result.hits if hit.project not in labels]
        hits = choice.blend(leading.hits, others, arguments.max_results)
        result = replace(leading, hits=hits, project=leading.project if not others else "")
    result.preface = " ".join([*filter(None, [result.preface]), *remarks])
    _label(result, bundles)
    return result


def _with_reexports(context: Context, own: list[Bundle], arguments: SearchArguments) -> SearchResult:
    providers = {
        provider.label: (provider, names, choice.reexport_remark(bundle, provider))
        for bundle in own
        for provider, names in context.projects.reexported(bundle).items()
        if provider not in own
    }
    if not providers:
        return _search(context, own, arguments)
    wider = replace(arguments, max_results=arguments.max_results * choice.OVERFETCH)
    # The provider knows `fastapi.Request.json` only as `Request.json`.
    steps = re.split(r"\.|::", arguments.query.strip())
    for start in range(1, len(steps)):
        if " " not in steps[0] and any(steps[start] in names for _, names, _ in providers.values()):
            wider = replace(wider, query=".".join(steps[start:]))
            break
    bundles = [*own, *(provider for provider, _, _ in providers.values())]
    result = _search(replace(context, share=choice.OVERFETCH), bundles, wider)

    def is_covered(project: str, text: str) -> bool:
        return project not in providers or choice.is_reexported(providers[project][1], text)

    hits = [hit for hit in result.hits if is_covered(hit.project, f"{hit.heading} {hit.anchor}")]
    result.hits, result.notice = hits[: arguments.max_results], None
    for others in (result.others, *(hit.others for hit in result.hits)):
        others[:] = [each for each in others if is_covered(each.project, each.anchor)]
    result.definitions = [
        each for each in result.definitions if is_covered(each.project, each.definition.qualified_name)
    ]
    used = {hit.project for hit in result.hits} | {each.project for each in result.definitions}
    result.preface = " ".join([remark for label, (_, _, remark) in providers.items() if label in used][:3])
    return result if result.hits or result.definitions else _search(context, own, arguments)


def _search(context: Context, bundles: list[Bundle], arguments: SearchArguments) -> SearchResult:
    return search_docs(replace(context, projects=Projects(bundles)), replace(arguments, project=""))


def _label(result: SearchResult, searched: list[Bundle]) -> None:
    """Labels the ids and paths that would not open otherwise: another project's, or one that several have."""

    def is_unclear(project: str, id: str = "", path: str = "") -> bool:
        if result.project:
            return project != result.project
        return any(holds(bundle, id, path) for bundle in searched if bundle.label != project)

    for hit in result.hits:
        if is_unclear(hit.project, id=hit.id):
            hit.id = f"{hit.project}/{hit.id}"
    result.definitions = [
        choice.labelled(each, each.project) if is_unclear(each.project, path=each.definition.path) else each
        for each in result.definitions
    ]
