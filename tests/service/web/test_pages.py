"""The pages and data routes over HTTP."""

import re
from urllib.parse import quote, urldefrag, urljoin

import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st
from starlette.testclient import TestClient

from sourcebook_service import create_app
from sourcebook_service.web.render.model import edition_of
from tests.service.web.kettle import FILES, ODD_NAME
from tests.support import write_tree

KEY = "open-sesame-for-tests"


def soup(http, path, status=200, **options):
    response = http.get(path, follow_redirects=True, **options)
    assert response.status_code == status, response.text
    return BeautifulSoup(response.text, "html.parser")


def embedded(bundle, folder, config):
    return TestClient(create_app(bundle, write_tree(folder, {"live.yaml": config}) / "live.yaml"))


def test_every_address_on_every_page_answers_and_stays_under_the_prefix(site):
    waiting, seen = ["/team/", "/team/help/grep?pattern=heat", "/team/help/symbols?name=boil"], set()
    waiting += ["/team/help/references?name=heat_water", "/team/help/code?query=boil"]
    while waiting:
        if (address := waiting.pop()) in seen:
            continue
        seen.add(address)
        assert address.startswith("/team/")
        response = site.http.get(address.removeprefix("/team"), headers={"X-Forwarded-Prefix": "/team"})
        assert response.status_code in (200, 307), address
        found = [response.headers["location"]] if response.is_redirect else []
        if response.headers.get("content-type", "").startswith("text/html"):
            assert "default-src 'none'" in response.headers["content-security-policy"]
            tags = BeautifulSoup(response.text, "html.parser").select(":not(form, .external, .peek)")
            found += [tag[name] for tag in tags for name in ("href", "src", "data-src") if tag.has_attr(name)]
        waiting += [urldefrag(urljoin(address, each)).url for each in found]
    assert {f"/team/help/raw/{quote(path)}" for path in FILES} <= seen


@pytest.mark.parametrize(
    "id", ["reference/brewing", *(f"formats/{n}" for n in ("cups", "saucers", "spoons", "timing"))]
)
def test_each_format_has_coloured_code_and_working_links(site, id):
    article = soup(site.http, f"/help/docs/{id}").article
    assert len(article.select("h1")) == 1
    assert article.select_one(".listing .keyword").text == "import"
    assert article.select_one("p a")["href"].startswith("/help/docs/guides/descaling")


def test_a_sphinx_reference_without_text_shows_its_targets_title(site):
    assert (
        soup(site.http, "/help/docs/reference/brewing").select_one("article p a").text
        == "Descaling the kettle"
    )


def test_links_lead_to_source_files_and_a_broken_one_is_plain_text(site):
    assert soup(site.http, "/help/docs/guides/descaling").find("a", string="the code")["href"] == (
        "/help/source/src/kettle.py#L5"
    )
    links = {
        link.text: link.get("href") for link in soup(site.http, "/help/docs/index").select("article p a")
    }
    assert links["this"] is None
    assert links["the heater"] == "/help/source/src/heat"
    assert links["its line"] == "/help/source/src/heat/element.py#L4"


def test_only_a_heading_that_is_a_name_is_set_as_code(make_bundle):
    text = "# Tea\n\n## Flags (all)\n\n- `--hot`: Boils.\n- `--cold`: Chills.\n\n## `pour(cup)`\n\nPours.\n"
    page = soup(TestClient(create_app(make_bundle({"docs/tea.md": text}))), "/help/docs/tea")
    assert [entry.text for entry in page.select(".entry")] == ["pour(cup)", "pour"]
    assert page.select_one(".outline a").text == "Flags (all)"


def test_folders_are_labelled_in_words_and_an_introduction_comes_first(make_bundle):
    files = {f"docs/{name}/a.md": "# A\n" for name in ("chart_tips", "intro", "rest-api")}
    labels = soup(TestClient(create_app(make_bundle(files))), "/help").select(".sidebar summary")
    assert [label.text for label in labels] == ["Intro", "Chart tips", "Rest API"]


@pytest.mark.parametrize(
    ("origin", "runs"), [("none", True), ("same-origin", True), ("same-site", False), ("cross-site", False)]
)
def test_a_link_from_another_site_only_fills_in_the_console(site, origin, runs):
    page = soup(
        site.http, '/help/tools/code__grep?arguments={"pattern":"tea"}', headers={"Sec-Fetch-Site": origin}
    )
    assert page.select_one("[data-argument=pattern]").text.strip() == "tea"
    assert bool(page.select("[data-runs]")) is runs


@pytest.mark.parametrize(
    ("path", "status", "text"),
    [
        ("/help/", 200, "teapot documentation"),
        ("/help/docs/docs/guides/descaling.md", 200, "Soak the limescale"),
        ("/help/docs/reference/config/steep", 200, "# How long to steep."),
        ("/help/docs/guides/descale", 404, "Did you mean one of: guides/descaling"),
        ("/help/source/src/ketle.py", 404, "Did you mean one of: src/kettle.py"),
        ("/help/source/%2e%2e/%2e%2e/kettle", 400, "outside the snapshot"),
        ("/help/nowhere", 404, "no page at this address"),
        ("/help?project=urn", 400, 'No project "urn" is loaded'),
        ("/help/tools/grep", 404, "Did you mean one of: code__grep"),
        ("/help/grep?pattern=(", 200, "Escape punctuation"),
        ("/help/find?pattern=elem", 200, "src/heat/element.py"),
        ("/help/find?pattern=heat/elem", 200, "src/heat/element.py"),
        ("/help/find?pattern=zzzz", 200, 'No file\'s path is like "zzzz"'),
        ("/help/code?query=zzzz&also=boil", 200, "src/kettle.py — boil"),
        ("/help/references?name=heat_water", 200, "return heat_water(100)  in boil"),
        ("/help/docs/formats/", 200, "Saucers"),
        ("/help/search?q=zzzzqqq&also=limescale", 200, "Descaling"),
        ("/help/search?q=zzzzqqq", 200, "No document matches"),
        ("/help/search?q=limescael+", 200, "Searched for limescale instead of limescael"),
        ("/help/search?q=heat_water", 200, "src/heat/element.py:4"),
        ("/?client=codex", 200, "[mcp_servers.sourcebook]"),
    ],
)
def test_what_an_address_shows(site, path, status, text):
    assert text in soup(site.http, path, status).main.text


@pytest.mark.parametrize(
    ("typed", "first"),
    [
        ("KETTLE", "src/kettle.py"),
        ("src/heat", "src/heat/element.py"),
        ("./src/long.py", "src/long.py"),
        ("src\\heat\\grill", "src/heat/grill.py"),
        ("[slug].tsx", "src/app/[slug].tsx"),
        ("docs long", "docs/long.md"),
        ("dscl", "docs/guides/descaling.md"),
        ("*.rst", "docs/reference/brewing.rst"),
    ],
)
def test_the_finder_takes_any_part_of_a_path(site, typed, first):
    assert soup(site.http, "/help/find", params={"pattern": typed}).select_one(".entries a").text == first


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("docs/guides/descale", "docs/guides/descaling"), ("source/src/ketle.py", "source/src/kettle.py")],
)
def test_a_suggestion_is_a_link(site, typed, meant):
    assert soup(site.http, f"/help/{typed}", 404).select_one("main a")["href"] == f"/help/{meant}"


def test_a_folder_is_in_the_order_of_its_front_pages_links_or_else_of_its_names(make_bundle):
    names = "course/wash course/pour/slowly course/boil steps/10 steps/9 blog/news"
    files = {f"docs/{name}.md": f"# {name}\n\nTea.\n" for name in names.split()}
    files["docs/course/index.md"] = "# Course\n\n[1](wash.md) [2](pour/slowly.md) [3](boil.md)\n"
    http = TestClient(create_app(make_bundle(files)))
    order = [
        "course/index",
        "course/wash",
        "course/pour/slowly",
        "course/boil",
        "steps/9",
        "steps/10",
        "blog/news",
    ]
    for relation, ids in ("next", order), ("prev", order[::-1]):
        links = [soup(http, f"/help/docs/{id}").select_one(f"[rel={relation}]") for id in ids]
        assert [link and link["href"] for link in links] == [*(f"/help/docs/{id}" for id in ids[1:]), None]


def test_following_greps_pages_gives_each_match_once(site):
    address, lines = "/help/grep?pattern=^LEAF_%5Cd*0+", []
    while address:
        page = soup(site.http, address)
        lines += [int(number.text) for number in page.select(".matches .number")]
        address = page.select_one("[rel=next]") and page.select_one("[rel=next]")["href"]
    assert lines == list(range(10, 3001, 10))


def test_raw_text_cannot_be_taken_for_a_page(site):
    response = site.http.get("/help/raw/docs/formats/spoons.html")
    assert response.text == FILES["docs/formats/spoons.html"]
    assert response.headers["content-type"].startswith("text/plain")
    assert response.headers["x-content-type-options"] == "nosniff"


def test_live_configuration_in_the_snapshot_stays_hidden(make_bundle, tmp_path):
    files = {
        "sourcebook.yaml": "code:\n  include: ['*.yaml', '*.py']\n",
        "live.yaml": "rateLimit: 98765\n",
        "a.py": "a = 1\n",
    }
    bundle = make_bundle(files)
    plain = TestClient(create_app(bundle))
    http = embedded(bundle, tmp_path, files["live.yaml"])
    colours = f"api/colours?path=live.yaml&edition={edition_of(files['live.yaml'].encode())}"
    for path in "source/live.yaml", "raw/live.yaml", colours, "grep?pattern=rateLimit":
        assert "98765" in plain.get(f"/help/{path}").text
        assert "98765" not in http.get(f"/help/{path}").text
    for path in "source", "api/files", "find?pattern=live":
        assert "live.yaml" in plain.get(f"/help/{path}").text
        assert "live.yaml" not in http.get(f"/help/{path}").text


@pytest.mark.parametrize(
    ("view", "path"), [("docs/long", "docs/long.md"), ("source/src/long.py", "src/long.py")]
)
def test_a_piece_of_a_text_that_has_since_changed_is_refused(site, make_bundle, view, path):
    address = soup(site.http, f"/help/{view}").select_one(".piece[data-src]")["data-src"]
    same, changed = (make_bundle({path: FILES[path] + added}) for added in ("", "more\n"))
    assert TestClient(create_app(same)).get(address).text == site.http.get(address).text
    assert "has changed. Reload" in TestClient(create_app(changed)).get(address).json()["detail"]


def test_disable_takes_help_out_of_the_navigation(kettle_bundle, tmp_path):
    http = embedded(kettle_bundle, tmp_path, "helpagent: {disable: true}\n")
    home = soup(http, "/help/raw/src/kettle.py")
    assert "helpagent.disable" in home.main.text
    assert not home.select("a[href*=help], a[href*=mcp], .open-search, .listing")
    assert http.get("/help/api/search?q=tea").status_code == 404


@pytest.fixture(scope="module")
def locked(kettle_bundle, tmp_path_factory):
    return embedded(kettle_bundle, tmp_path_factory.mktemp("locked"), f"apiKeys: [{KEY}]\n")


def test_without_a_key_nothing_names_the_project(locked):
    locked.cookies.clear()
    assert (
        "teapot" not in locked.get("/help/signin").text + locked.post("/help/signin", data={"key": "x"}).text
    )
    for path in "static", "static/x", "static/x/y/z", "signin/x", "signout", "signout/":
        assert "teapot" not in locked.get(f"/help/{path}", headers={"Accept": "text/html"}).text
    assert locked.get("/help/api/search?q=tea").status_code == 401
    assert locked.post("/help/signin", content="key=" + "x" * 20_000).status_code == 413


@pytest.mark.parametrize(
    ("wanted", "reached"),
    [("/help/docs/index?project=teapot",) * 2]
    + [
        (other, "/")
        for other in ("//a.invalid", "/\\a.invalid", "https://a.invalid/help", "/\t/a.invalid", "")
    ],
)
def test_sign_in_goes_on_only_to_our_own_pages(locked, wanted, reached):
    response = locked.post("/help/signin", params={"next": wanted}, data={"key": KEY}, follow_redirects=False)
    assert (response.status_code, response.headers["location"]) == (303, reached)


@pytest.mark.parametrize("disable", ["false", "true"])
def test_signing_out_needs_no_route_outside_help(kettle_bundle, tmp_path, disable):
    """Beside another application, the rest of the site is that application's."""
    http = embedded(kettle_bundle, tmp_path, f"apiKeys: [{KEY}]\nhelpagent: {{disable: {disable}}}\n")
    http.post("/help/signin", data={"key": KEY})
    action = soup(http, "/").select_one("header form[method=post]")["action"]
    assert action.startswith("/help/")
    http.post(action)
    assert http.get("/").status_code == 401


def test_past_the_rate_limit_a_browser_gets_a_page_and_can_still_sign_out(kettle_bundle, tmp_path):
    http = embedded(kettle_bundle, tmp_path, f"apiKeys: [{KEY}]\nrateLimit: 1\n")
    http.get("/help/signin")
    page = soup(http, "/help", 429, headers={"Accept": "text/html"})
    assert "requests a minute is used up" in page.main.text
    assert "teapot" not in str(page)
    assert "used up" in http.get("/v1/mcp/tools", headers={"Accept": "text/html"}).json()["detail"]
    assert http.post("/help/signout", follow_redirects=False).headers["location"] == "/help/signin"


def test_llms_txt_links_lead_through_a_proxy_that_hides_the_host(locked):
    headers = {"x-api-key": KEY, "Host": "127.0.0.1:8081"}
    assert "](http://127.0.0.1:8081/llms/teapot" in locked.get("/llms.txt", headers=headers).text
    proxied = headers | {"X-Forwarded-For": "192.0.2.1", "X-Forwarded-Prefix": "/docs"}
    assert "](/docs/llms/teapot" in locked.get("/llms.txt", headers=proxied).text


def test_sign_in_returns_to_an_oddly_named_page(locked):
    locked.cookies.clear()
    wanted = f"/help/source/src/{quote(ODD_NAME)}.py?project=teapot"
    form = locked.get(wanted, headers={"Accept": "text/html"}, follow_redirects=False).headers["location"]
    assert locked.post(form, data={"key": KEY}, follow_redirects=False).headers["location"] == wanted


def test_snippets_name_a_variable_and_never_the_key(locked):
    headers = {"x-api-key": KEY}
    called = locked.post("/help/api/call", json={"name": "sys__now"}, headers=headers).json()
    for text in called["curl"], soup(locked, "/", headers=headers).pre.text:
        assert "$SOURCEBOOK_API_KEY" in text
        assert KEY not in text
    assert "Set SOURCEBOOK_API_KEY" in soup(locked, "/help/tools/sys__now", headers=headers).main.text


VIEWS = "docs docs/long source raw/src/long.py search code grep symbols references find"
VIEWS += " tools tools/code__grep ask signin"
DATA = "search contents document files colours outline origin"
ROUTES = [
    "/",
    "/help",
    *(f"/help/{view}" for view in VIEWS.split()),
    *(f"/help/api/{view}" for view in DATA.split()),
]
NAMES = "q project category folder id path piece offset pattern glob name context start arguments next self"
NAMES += " query also file line column"
PLAUSIBLE = [
    "",
    "long",
    "src/long.py",
    "src",
    "..",
    "/",
    "0",
    "3",
    "-1",
    "9" * 30,
    "²",
    "\0",
    "*",
    "(",
    "{}",
    "[1]",
    "x" * 5000,
]
values = st.sampled_from(PLAUSIBLE) | st.text(max_size=12)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | values | st.sampled_from(["code__grep", "docs__get_doc"]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(NAMES.split()), inner, max_size=3)
    ),
    max_leaves=5,
)


@settings(max_examples=300)
@given(st.sampled_from(ROUTES), st.just("") | values, st.dictionaries(st.sampled_from(NAMES.split()), values))
def test_no_address_gives_a_server_error(site, route, tail, parameters):
    path = route + (f"/{quote(tail, safe='')}" if tail else "")
    assert site.http.get(path, params=dict(list(parameters.items())[:8])).status_code < 500


@given(
    st.sampled_from(["/help/api/call", "/help/api/ask", "/help/signin"]),
    st.binary(max_size=20) | st.dictionaries(st.sampled_from(["name", "arguments", "earlier"]), json_values),
)
def test_no_body_gives_a_server_error(site, route, body):
    response = site.http.post(route, **{"content" if isinstance(body, bytes) else "json": body})
    assert response.status_code < 500
    assert response.status_code < 400 or re.search(r"\w", response.json()["detail"])
