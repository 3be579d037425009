import gzip
import time

import pytest

from sourcebook_indexer import build, open_bundle
from sourcebook_indexer.base.errors import SourcebookError
from sourcebook_indexer.project.model import Reason
from sourcebook_indexer.project.stored_text import read_file
from sourcebook_indexer.sources.openers import open_source
from sourcebook_indexer.sources.site import client, crawl


def page(title, *links):
    anchors = "".join(f'<a href="{link}">more</a>' for link in links)
    return f'<html><body><h1>{title}</h1><p>About {title}.</p><h2 id="use">Use</h2><p>{anchors}</p>'


def redirect(target):
    return lambda request: request.reply(302, {"Location": target})


def sitemap(kind, *urls, lastmod=""):
    return "".join(f"<{kind}><loc>{url}</loc><lastmod>{lastmod}</lastmod></{kind}>" for url in urls)


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    monkeypatch.setattr(client, "RETRY_SECONDS", 0)


@pytest.fixture
def crawled(site, describe):
    """The project, each page's address, and why each other address was left out."""

    def run(path="/docs/"):
        project = describe(f"site:{site.url}{path}")
        pages = {name: url.removeprefix(site.url) for name, url in project.links.addresses.items()}
        return project, pages, {left.path.removeprefix(site.url): left.reason for left in project.omissions}

    return run


def test_llms_txt_comes_first_then_the_sitemap_then_links(site, crawled):
    listed = sitemap("url", *(site.url + path for path in ("/docs/pot/", "/docs/orphan", "/blog/")))
    site.pages = {
        "/robots.txt": f"Sitemap: {site.url}/maps.xml",
        "/llms.txt": "# Tea\n- [Pot](/docs/pot.md): the pot\n- [Blog](/blog/a.md)",
        "/maps.xml": sitemap("sitemap", f"{site.url}/map.xml.gz", f"{site.url}/maps.xml"),
        "/map.xml.gz": gzip.compress(listed.encode()),
        "/docs/": page("Home", "pot/", "cup.html?highlight=x#top", "index.html", "logo.png", "mailto:a@b"),
        "/docs/index.html": page("Home"),
        "/docs/pot.md": "# Pot\n\nSee [lids](lid/).",
        "/docs/orphan": page("Orphan"),
        "/docs/cup.html": page("Cup"),
        "/docs/lid/": page("Lid"),
    }
    project, pages, left_out = crawled("/docs")
    assert pages == {
        "cup.html": "/docs/cup.html",
        "index.html": "/docs/",
        "lid/index.html": "/docs/lid/",
        "orphan.html": "/docs/orphan",
        "pot.md": "/docs/pot/",
    }
    assert (project.name, project.version, left_out) == ("127.0.0.1", "latest", {})
    assert not {"/docs/pot/", "/blog/", "/blog/a.md", "/docs/logo.png"} & set(site.asked)


def test_it_keeps_under_its_host_and_path_and_obeys_robots_txt(site, crawled):
    outside = [
        "/docs-old/",
        "../secret",
        "%2e%2e/secret",
        "..%2fsecret",
        f"http://localhost:{site.server_port}/docs/x",
    ]
    site.pages = {
        "/robots.txt": "\ufeffUser-agent: *\nDisallow: /docs/*draft\nAllow: /docs/open-draft",
        "/docs/": page("Home", *outside, "away", "abroad", "moved", "loop", "a-draft", "open-draft", "sly"),
        "/docs/away": redirect("/secret"),
        "/docs/abroad": redirect(outside[-1]),
        "/docs/moved": redirect("new/"),
        "/docs/loop": redirect("loop"),
        "/docs/sly": redirect("b-draft"),
        "/docs/new/": page("New"),
        "/docs/open-draft": page("Open"),
    }
    _, pages, left_out = crawled()
    assert sorted(pages.values()) == ["/docs/", "/docs/new/", "/docs/open-draft"]
    assert left_out == {
        **dict.fromkeys(["/docs/away", "/docs/abroad"], Reason.REDIRECTED),
        **dict.fromkeys(["/docs/a-draft", "/docs/sly"], Reason.ROBOTS),
        "/docs/loop": "failed: too many redirects",
    }
    assert not [path for path in site.asked if "secret" in path or path.endswith(("old/", "/x", "b-draft"))]


def test_slow_endless_oversized_and_failing_pages_are_reported(site, crawled, monkeypatch):
    def stream(chunk, pause):
        def answer(request):
            request.reply(200, {"Content-Type": "text/html"})
            while True:
                request.wfile.write(chunk)
                time.sleep(pause)

        return answer

    monkeypatch.setattr(client, "REQUEST_SECONDS", 2)
    bomb = gzip.compress(b" " * 5_000_000)
    bad = {
        "silent": (lambda request: time.sleep(3), "failed: not received in 2 s"),
        "drip": (stream(b"x", 0.05), "failed: not received in 2 s"),
        "endless": (stream(b"x" * 1_000_000, 0), Reason.TOO_LARGE),
        "bomb": (lambda request: request.reply(200, {"Content-Encoding": "gzip"}, bomb), Reason.TOO_LARGE),
        "cut": (
            lambda request: request.reply(200, {"Content-Length": 99}, b"<p>a"),
            "failed: no sound reply",
        ),
        "broken": (500, "failed: HTTP 500"),
        "gone": (404, "failed: HTTP 404"),
        "film": (lambda request: request.reply(200, {"Content-Type": "video/mp4"}), Reason.OTHER),
        "shell": ('<title>App</title><div id="app"></div><script>start()</script>', Reason.NO_TEXT),
    }
    site.pages = {f"/docs/{name}": answer for name, (answer, _) in bad.items()}
    site.pages |= {"/docs/": page("Home", *bad, "good"), "/docs/good": page("Good")}
    _, pages, left_out = crawled()
    assert len(pages) == 2
    assert left_out == {f"/docs/{name}": reason for name, (_, reason) in bad.items()}


@pytest.mark.parametrize(
    ("limit", "value", "named"),
    [("MAX_PAGES", 20, "20 pages"), ("MAX_BYTES", 2000, "MiB"), ("MAX_SECONDS", 1.5, "1.5 seconds")],
)
def test_an_endless_site_stops_at_a_limit(site, crawled, monkeypatch, limit, value, named):
    monkeypatch.setattr(crawl, limit, value)
    site.otherwise = lambda request: time.sleep(0.01) or page(request.path, f"/docs/{len(site.asked)}")
    project, pages, _ = crawled()
    assert named in project.notes[-1]
    assert 1 < len(pages) <= (20 if limit != "MAX_SECONDS" else 150)


def test_a_site_that_answers_everything_alike_is_one_page(site, crawled):
    site.otherwise = page("Home", "a/", "b/")
    assert crawled()[1] == {"index.html": "/docs/"}
    assert len(site.asked) < 20


def test_retry_after_pauses_the_crawl(site, crawled):
    times = []

    def busy(request):
        times.append(time.monotonic())
        return page("Home") if len(times) > 1 else request.reply(429, {"Retry-After": "1"})

    site.pages = {"/docs/": busy}
    assert list(crawled()[1]) == ["index.html"]
    assert times[1] - times[0] >= 1


def test_a_page_is_read_in_the_charset_of_its_header(site):
    body = page("Чай").encode("cp1251")
    site.pages = {
        "/": lambda request: request.reply(200, {"Content-Type": "text/html; charset=cp1251"}, body)
    }
    with open_source(f"site:{site.url}") as project:
        assert read_file(project.files[0]).decode() == page("Чай")


def test_a_rebuild_fetches_only_what_changed_and_a_failure_loses_nothing(site, tmp_path):
    site.pages = {"/v2/": page("Home", *"abc"), "/v2/d": page("d")} | {f"/v2/{n}": page(n) for n in "abc"}
    source, out = f"site:{site.url}/v2/", tmp_path / "bundle"
    first = build(source, out).bundle
    assert first.label == "127.0.0.1@v2"
    assert first.links.document("a.html", "a", "", "use", 1) == f"{site.url}/v2/a#use"
    site.sent.clear()
    assert build(source, out).unchanged
    site.pages |= {"/v2/a": page("Assam", "d"), "/v2/b": 404, "/v2/c": 503}
    second = build(source, out).bundle
    assert site.sent == ["/v2/a", "/v2/d"]
    assert sorted(second.snapshot.paths()) == ["a.html", "c.html", "d.html", "index.html"]
    assert second.snapshot.text("c.html") == page("c")
    assert second.manifest.notes == [f"These pages failed, and keep their earlier text: {site.url}/v2/c."]
    for pages, otherwise in (
        ({"/robots.txt": 404}, 500),
        ({}, 503),
        ({}, 404),
        ({"/v2/": page("Home", *"acd")}, 403),
    ):
        site.pages, site.otherwise = pages, otherwise
        with pytest.raises(SourcebookError, match=rf"cannot crawl.*HTTP {otherwise}"):
            build(source, out)
    assert open_bundle(out).manifest == second.manifest


def test_a_page_behind_a_masked_link_outlives_a_rebuild(site, tmp_path):
    masked = "ghp_" + "Zq8vN3pL0wXr7Kd2Jm5Hs9Bt4Yc6Fg1Ae0Ui"
    site.pages = {"/": page("Home", masked), f"/{masked}": page("Assam")}
    assert masked not in build(f"site:{site.url}", tmp_path).bundle.snapshot.text("index.html")
    assert build(f"site:{site.url}", tmp_path).unchanged


def test_the_sitemap_tells_what_changed_where_the_server_does_not(site, tmp_path):
    site.validates = False
    site.pages = {"/": page("Home"), "/sitemap.xml": sitemap("url", f"{site.url}/", lastmod="2020-01-01")}
    build(f"site:{site.url}", tmp_path)
    assert build(f"site:{site.url}", tmp_path).unchanged
    assert site.sent.count("/") == 1


def test_a_login_is_used_and_not_kept(site, describe):
    site.pages = {"/": lambda request: page("Home") if request.headers["Authorization"] else 401}
    assert "plum" not in repr(describe(f"site:{site.url.replace('//', '//me:plum@')}"))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("{url}/docs/", "index site:{url}/docs/"),
        ("site:{url}/old/", r"redirected out of the site \(to {url}/docs/\)"),
        ("site:ftp://127.0.0.1/", "is no web address"),
        ("site:", "is no web address"),
    ],
)
def test_a_wrong_address_gets_the_next_move(site, describe, source, message):
    site.pages = {"/docs/": page("Home"), "/old/": redirect("/docs/")}
    with pytest.raises(SourcebookError, match=message.format(url=site.url)):
        describe(source.format(url=site.url))
