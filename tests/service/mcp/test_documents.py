"""Documents as MCP resources, and through /llms.txt."""

import httpx2
import pytest
from markdown_it import MarkdownIt
from starlette.applications import Starlette
from starlette.routing import Mount

from sourcebook_service import create_app
from tests.service.mcp.teapot import FILES, legacy, message, modern
from tests.support import serving

PAGES = {f"docs/{number}.md": f"# Page {number}\n" for number in range(230)}


@pytest.fixture(scope="module")
def two_projects(teapot, make_bundle):
    other = make_bundle(PAGES, name="@scope/kit", version="release/2")
    with serving("--index", teapot, "--index", other) as server:
        yield server


def links(markdown):
    inline = (child for token in MarkdownIt().parse(markdown) for child in token.children or ())
    return [token.attrs["href"] for token in inline if token.type == "link_open"]


def test_pages_of_resources_hold_each_document_once(two_projects):
    first = modern(two_projects, "resources/list")["result"]
    second = modern(two_projects, "resources/list", cursor=first["nextCursor"])["result"]
    assert "nextCursor" not in second
    names = [resource["name"] for resource in first["resources"] + second["resources"]]
    assert len(names) == len(set(names))
    assert {f"@scope/kit@release/2/{number}" for number in range(230)} | {"teapot@1.2/guides/ttl"} < set(
        names
    )
    resource = first["resources"][-1]
    (content,) = modern(two_projects, "resources/read", uri=resource["uri"])["result"]["contents"]
    assert content == {
        "uri": resource["uri"],
        "mimeType": "text/markdown",
        "text": f"# {resource['title']}\n",
    }


@pytest.mark.parametrize("project", ["@scope/kit", "%40scope%2Fkit%40release%2F2"])
def test_a_uri_made_from_the_template(two_projects, project):
    answer = modern(two_projects, "resources/read", uri=f"sourcebook://docs/{project}/7")
    assert answer["result"]["contents"][0]["text"] == "# Page 7\n"


@pytest.mark.parametrize(
    "uri",
    [
        "sourcebook://docs/teapot@1.2/guides/tll",
        "sourcebook://docs/urn/x",
        "sourcebook://docs/",
        "file:///tea",
    ],
)
def test_a_missing_resource_has_its_era_s_code(server, uri):
    for ask, code in ((modern, -32602), (legacy, -32002)):
        error = ask(server, "resources/read", uri=uri)["error"]
        assert (error["code"], error["data"]) == (code, {"uri": uri})


def test_llms_txt_covers_every_project(two_projects):
    index = two_projects.http.get("/llms.txt").text
    assert "## teapot@1.2: guides" in index
    found = links(index)
    assert len(found) == index.count("\n- ") > 230
    assert two_projects.http.get(found[0]).text.startswith("# Page")
    missing = two_projects.http.get("/llms/teapot/guides/tll")
    assert (missing.status_code, "guides/ttl" in missing.text) == (404, True)


@pytest.mark.anyio
async def test_addresses_work_under_a_prefix(teapot):
    host = Starlette(routes=[Mount("/the/manual", create_app(teapot))])
    async with httpx2.AsyncClient(transport=httpx2.ASGITransport(host), base_url="http://localhost") as http:
        index = (await http.get("/the/manual/llms.txt")).text
        pages = [await http.get(link) for link in links(index)]
        refusal = await http.post("/the/manual/api/mcp", json=message("initialize"))
    assert index.startswith("# teapot\n\n> The documentation of teapot@1.2.")
    assert {page.headers["content-type"] for page in pages} == {"text/plain; charset=utf-8"}
    assert {FILES["docs/guides/ttl.md"], FILES["docs/thé vert (1).md"]} <= {page.text for page in pages}
    assert refusal.json()["error"]["data"]["olderClients"] == "/the/manual/mcp"
