"""The Help page as people use it, in headless Chromium or, with `make firefox`, in Firefox."""

import json
import re
import socket
import subprocess
import threading
from urllib.parse import urlencode

import pytest
import uvicorn
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.routing import Mount

from sourcebook_service import create_app
from tests.chat_endpoint import DONE, Whole, calls, chunk, says
from tests.service.web.kettle import CONFIG, FILES, MODEL_KEY, ODD_NAME, SCRIPT
from tests.support import write_tree

expect.set_options(timeout=20_000)

KEY, OTHER_KEY = "open-sesame-for-tests", "another-key-for-tests"


def search(page, words):
    page.keyboard.press("Control+k")
    page.keyboard.type(words)
    return page.get_by_role("listbox").get_by_role("option")


def ask(page, question):
    page.get_by_label("Your question").fill(question)
    page.keyboard.press("Enter")
    return page.locator(".turn").last


def sign_in(page, key):
    page.get_by_label("API key").fill(key)
    page.keyboard.press("Enter")


def scroll(page, pixels):
    """With the wheel, as a reader does, until it has come to rest."""
    before = page.evaluate("scrollY")
    page.mouse.move(640, 400)
    page.mouse.wheel(0, pixels)
    page.wait_for_function("(before) => scrollY !== before", arg=before)
    while before != (before := page.evaluate("scrollY")):
        page.wait_for_timeout(250)
    return before


def chosen_lines(page):
    """The line numbers that the band of chosen lines really covers."""
    band = page.locator(".chosen").bounding_box()
    return page.evaluate(
        """({y, height}) => [...document.querySelectorAll('.numbers a')].filter((number) => {
            const {top, bottom} = number.getBoundingClientRect();
            return bottom > top && top > y - 1 && bottom < y + height + 1;
        }).map((number) => number.textContent)""",
        band,
    )


def test_search_as_you_type_opens_a_hit_at_its_section(page):
    page.goto("/help")
    page.keyboard.press("/")
    expect(page.get_by_role("combobox", name="Search the docs")).to_be_focused()
    page.keyboard.press("Escape")
    hits = search(page, "soak limesc")
    expect(hits.first.locator("mark")).to_have_text(["Soak", "limescale"])
    page.keyboard.press("ArrowDown")
    expect(hits.nth(1)).to_have_attribute("aria-selected", "true")
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("/help/docs/guides/descaling#vinegar$"))
    expect(page.get_by_role("heading", name="Vinegar")).to_be_in_viewport()
    expect(page.locator(".outline [aria-current]")).to_have_text("Vinegar")

    page.get_by_role("link", name="the temperatures").click()
    expect(page).to_have_url(re.compile("/help/docs/reference/brewing#oolong$"))
    expect(page.locator(".sidebar [aria-current]")).to_have_text("Brewing")


def test_the_search_page_keeps_its_query_and_category_in_the_address(page):
    page.goto("/help/search")
    hits = search(page, "limescale")
    expect(hits).to_have_count(2)
    page.get_by_label("Category").select_option("reference")
    expect(page).to_have_url(re.compile(r"\?q=limescale&category=reference$"))
    page.reload()
    expect(hits).to_have_text([re.compile("Brewing")])
    expect(page.get_by_label("Category")).to_have_value("reference")


def test_a_long_document_opens_at_a_late_section_and_then_loads_whole(page):
    page.goto("/help/docs/long#part-47")
    expect(page.locator(".document h2")).to_have_count(60)
    expect(page.locator("h2#part-47")).to_be_in_viewport()
    page.locator(".outline").get_by_role("link", name="Part 20").click()
    expect(page.locator("h2#part-20")).to_be_in_viewport()

    for _ in range(4):
        scroll(page, 600)
    marked = page.locator(".outline [aria-current]")
    expect(marked).to_have_text("Part 21")
    top = page.locator("h2#part-21").bounding_box()["y"]
    page.reload()
    expect(page.locator(".document h2")).to_have_count(60)
    expect(marked).to_have_text("Part 21")
    assert page.locator("h2#part-21").bounding_box()["y"] == pytest.approx(top, abs=2)


def test_grep_leads_to_a_line_and_lines_can_be_chosen(page):
    page.goto("/help/source")
    page.get_by_label("Grep the source").fill(r"LEAF_27\d0 ")
    page.keyboard.press("Enter")
    expect(page.locator(".matches mark")).to_have_count(10)
    page.get_by_role("link", name="LEAF_2750").click()
    expect(page).to_have_url(re.compile("/help/source/src/long.py#L2750$"))
    expect(page.locator(".name", has_text="LEAF_2750")).to_be_in_viewport()
    assert chosen_lines(page) == ["2750"]
    page.locator(".numbers a", has_text="2752").click(modifiers=["Shift"])
    expect(page).to_have_url(re.compile("#L2750-L2752$"))
    assert chosen_lines(page) == ["2750", "2751", "2752"]


def test_the_tree_opens_a_file_and_a_name_leads_to_its_definition(page):
    page.goto("/help/source")
    page.locator(".sidebar summary", has_text="src").click()
    page.locator(".sidebar").get_by_role("link", name="kettle.py").click()
    expect(page.locator(".outline a")).to_have_text(["boil"])
    page.locator(".name", has_text="heat_water").last.click()
    expect(page.locator(".peek").get_by_role("link", name="def heat_water(degrees)")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("/help/source/src/heat/element.py#L4$"))

    page.get_by_label("Go to line").fill("4")
    for key in "Enter", "ArrowRight", "ArrowDown", "Enter":
        page.keyboard.press(key)
    expect(page.locator(".peek")).to_contain_text("Local to heat_water")
    expect(page.locator(".peek a")).to_have_count(1)
    for key in "Escape", "ArrowUp", "ArrowLeft", "Enter":
        page.keyboard.press(key)
    page.get_by_role("link", name="References").click()
    expect(page.locator(".matches").first).to_contain_text("return heat_water(100)")


def test_a_line_can_be_gone_to_again_and_back_returns_to_where_you_were(page):
    page.goto("/help/source/src/long.py#L20")
    reading = scroll(page, 600)
    page.locator(".outline").get_by_role("link", name="LEAF_20", exact=True).click()
    expect(page.locator(".chosen")).to_be_in_viewport()
    page.locator(".outline").get_by_role("link", name="LEAF_900", exact=True).click()
    expect(page).to_have_url(re.compile("#L900$"))
    page.evaluate("history.go(-2)")
    expect(page).to_have_url(re.compile("#L20$"))
    # In an emulated viewport, Firefox comes back a few lines short.
    page.wait_for_function("(reading) => Math.abs(scrollY - reading) < 150", arg=reading)


def test_a_list_of_definitions_stays_open_at_its_end(page):
    page.set_viewport_size({"width": 1000, "height": 500})
    page.goto("/help/source/src/heat/grill.py")
    page.locator(".name", has_text="warm").last.click()
    expect(page.locator(".peek li")).to_have_count(12)
    page.locator(".peek").hover()
    for pixels in 900, 900, -900, -900, -900:
        page.mouse.wheel(0, pixels)
        page.wait_for_timeout(100)
    expect(page.locator(".peek")).to_be_visible()


def test_the_console_shows_an_agents_reply_and_a_curl_command_that_gives_it(page, site):
    page.goto("/help/tools/code__grep")
    page.get_by_label("pattern").fill("def heat|it's $(x)")
    page.get_by_label("context").fill("1")
    page.get_by_role("button", name="Call the tool").click()
    expect(page.locator(".reply")).to_be_visible()
    reply = site.call("code__grep", pattern="def heat|it's $(x)", context=1)
    assert "element.py:4:" in reply
    assert page.locator(".reply pre").text_content() == reply

    page.reload()
    page.locator(".command").get_by_role("button", name="Copy").click()
    expect(page.locator(".announcements")).to_have_text("Copied")
    page.get_by_label("pattern").press("Control+a")
    page.keyboard.press("Control+v")
    command = page.get_by_label("pattern").input_value()
    printed = subprocess.run(f"{command} --noproxy '*'", shell=True, capture_output=True, check=True).stdout
    assert json.loads(printed)["result"]["content"][0]["text"] == reply


def test_the_console_runs_what_the_address_says_and_drops_nothing_in_silence(page, site):
    reply = page.locator(".reply pre")
    for arguments in (
        {"pattern": "heat", "path": None, "glob": "kettle.py\n*.md"},
        {"pattern": "heat", "glob": ["*.py", "*.md"]},
        {"pattern": "heat", "folder": "src"},
        {"pattern": "heat", "literal": "perhaps"},
    ):
        page.goto(f"/help/tools/code__grep?{urlencode({'arguments': json.dumps(arguments)})}")
        expect(reply).to_have_text(site.call("code__grep", **arguments))
    page.goto("/help/tools/code__grep?arguments={pattern")
    expect(page.get_by_role("alert")).to_contain_text("must be one JSON object")


def test_text_full_of_script_stays_inert_even_without_the_policy(browser, site):
    page = browser.new_context(base_url=site.url, bypass_csp=True).new_page()

    def is_inert(shown):
        expect(page.locator("body")).to_contain_text(shown)
        return not page.evaluate(
            """[...document.body.querySelectorAll('*')].filter((element) =>
                element.matches('script, iframe, style, img:not([src$="logo.svg"])') ||
                element.getAttributeNames().some((name) => name.startsWith('on')) ||
                (element.localName === 'a' && element.href && !/^https?:/.test(element.href))
            ).map((element) => element.outerHTML)"""
        )

    page.goto("/help/docs/hostile")
    assert is_inert("</code></pre><script>alert(11)</script>")
    page.goto("/help")
    search(page, "poison name")
    assert is_inert(ODD_NAME)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Oddly named")
    page.goto("/help/grep?pattern=POISON")
    assert is_inert(SCRIPT)
    page.get_by_role("link", name="POISON =").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(f"{ODD_NAME}.py")
    assert is_inert(f"</code></pre>{SCRIPT}")
    page.context.close()


def test_the_policy_stops_markup_and_script_that_slip_through(browser, site):
    page = browser.new_page()
    page.goto(f"{site.url}/help/docs/hostile")
    with pytest.raises(Exception, match=r"TrustedHTML|Sink type mismatch"):
        page.evaluate("document.body.innerHTML = '<b>x</b>'")
    with pytest.raises(Exception, match=r"Content Security Policy|Trusted|CSP"):
        page.add_script_tag(content="window.ran = true")
    page.close()


def test_ask_streams_shows_each_call_links_its_sources_and_remembers(page, model):
    seen = threading.Event()
    model.script(
        calls(("docs__get_doc", {"id": "guides/descaling#vinegar"}), ("code__read", "{path: ")),
        [
            chunk(content="Use **vinegar**"),
            lambda _: seen.wait(30),
            *says(
                f", as [the guide](guides/descaling#vinegar) says. {SCRIPT} ![x](https://example.invalid/x)"
            ),
        ],
        says("Overnight."),
    )
    page.goto("/help/ask")
    turn = ask(page, "How do I descale?")
    expect(turn.locator("strong")).to_have_text("vinegar")
    seen.set()
    expect(turn.locator(".sources a")).to_have_attribute("href", "/help/docs/guides/descaling#vinegar")
    expect(turn.locator(".step b")).to_have_text(["docs__get_doc", "code__read failed"])
    expect(turn.locator(".step pre").first).to_contain_text("Soak the limescale")
    expect(turn.locator(".prose")).to_contain_text(SCRIPT)

    turn.get_by_role("link", name="the guide").click()
    expect(page.get_by_role("heading", name="Vinegar")).to_be_in_viewport()
    page.goto("/help/ask")
    expect(ask(page, "For how long?").locator(".prose")).to_have_text("Overnight.")
    expect(page.locator(".turn")).to_have_count(2)
    assert [message["role"] for message in model.requests[-1]["messages"]][1:] == [
        "user",
        "assistant",
        "user",
    ]
    page.get_by_role("button", name="New conversation").click()
    expect(page.locator(".turn")).to_have_count(0)


def test_ask_reports_a_failure_and_stop_ends_the_request_to_the_model(page, model):
    hung_up = threading.Event()
    model.script(
        Whole(503, '{"error": {"message": "loading"}}'),
        [chunk(content="Let me think"), lambda connection: connection.recv(1) or hung_up.set(), DONE],
    )
    page.goto("/help/ask")
    expect(ask(page, "Anyone?").get_by_role("alert")).to_contain_text("answered 503: “loading”")
    expect(page.get_by_label("Your question")).to_have_value("Anyone?")
    pasted = "Why? " * 4000
    expect(ask(page, pasted).get_by_role("alert")).to_contain_text("too long for helpagent.contextTokens")
    expect(page.get_by_label("Your question")).to_have_value(pasted.strip())
    expect(ask(page, "Now?")).to_contain_text("Let me think")
    page.get_by_role("button", name="Stop").click()
    expect(page.locator(".turn").last).to_contain_text("Stopped.")
    assert hung_up.wait(20)


def test_a_citation_can_be_followed_while_the_answer_streams_and_reasoning_is_put_away(page, model):
    thought, followed = threading.Event(), threading.Event()
    model.script(
        [
            chunk(content="They want vinegar."),
            lambda _: thought.wait(30),
            chunk(content="</think>See [the guide](guides/descaling#vinegar)"),
            lambda _: followed.wait(30),
            *says(" and rinse."),
        ]
    )
    page.goto("/help/ask")
    turn = ask(page, "How?")
    expect(turn).to_contain_text("They want")
    thought.set()
    with page.context.expect_page() as opened:
        turn.get_by_role("link", name="the guide").click()
    expect(opened.value.get_by_role("heading", name="Vinegar")).to_be_visible()
    followed.set()
    expect(turn.locator(".prose")).to_have_text("See the guide and rinse.")
    expect(turn.locator(".step pre")).to_have_text("They want vinegar.")


@pytest.fixture(scope="module")
def mounted(kettle_bundle, make_bundle, model, tmp_path_factory):
    """The address of two projects, one in two versions, behind keys and under a prefix."""
    urn = make_bundle({"README.md": "# Urn\n\nAn urn gathers limescale too.\n"}, name="urn", version="2.0")
    older = make_bundle({path: FILES[path] for path in ["docs/guides/descaling.md"]}, version="0.9")
    settings = f"apiKeys: [{KEY}, {OTHER_KEY}]\n{CONFIG.format(model.url, MODEL_KEY)}"
    config = write_tree(tmp_path_factory.mktemp("mounted"), {"keys.yaml": settings}) / "keys.yaml"
    host = Starlette(routes=[Mount("/manual", create_app([kettle_bundle, older, urn], config))])
    server = uvicorn.Server(uvicorn.Config(host, log_config=None, ws="none", timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/manual"
        server.should_exit = True
        thread.join()


def test_signing_in_and_out_under_a_prefix_and_choosing_a_project(page, mounted):
    page.goto(f"{mounted}/help/search?q=limescale")
    sign_in(page, "wrong")
    expect(page.get_by_role("alert")).to_contain_text("not valid")
    sign_in(page, KEY)
    hits = page.get_by_role("listbox").get_by_role("option")
    expect(hits).to_have_count(3)
    assert KEY not in str(page.context.cookies())

    page.get_by_label("Project", exact=True).select_option("urn@2.0")
    expect(hits).to_have_count(1)
    hits.click()
    expect(page).to_have_url(re.compile(rf"^{mounted}/help/docs/README\?project=urn@2.0"))
    page.set_viewport_size({"width": 320, "height": 700})
    assert page.get_by_role("button", name="Sign out").bounding_box()["y"] < 20
    page.get_by_role("link", name="Ask", exact=True).click()
    expect(page.locator("main")).to_contain_text("Ask about urn")

    # A link from another site arrives at the sign-in page even with the cookie.
    page.goto(f"{mounted}/help/signin?next=/manual/help/source#L4")
    expect(page).to_have_url(f"{mounted}/help/source#L4")
    expect(page.get_by_role("heading", level=1)).to_have_text("Choose a project")
    page.get_by_role("button", name="Sign out").click()
    page.goto(f"{mounted}/help")
    expect(page.get_by_label("API key")).to_be_visible()


def test_choosing_a_project_or_a_version_keeps_the_place(page, mounted):
    page.goto(f"{mounted}/help/docs/guides/descaling#vinegar")
    sign_in(page, KEY)
    expect(page.locator(".card .badge")).to_have_text(["1.0", "0.9"])
    page.locator(".card a").first.click()
    expect(page.get_by_role("heading", name="Vinegar")).to_be_in_viewport()
    page.get_by_label("Version 1.0").click()
    page.get_by_role("link", name="0.9").click()
    expect(page).to_have_url(re.compile(r"/descaling\?project=teapot(@|%40)0.9#vinegar$"))
    page.goto(f"{mounted}/help/source/src/kettle.py#L4-L5")
    expect(page).to_have_url(re.compile(r"\?project=teapot@1.0#L4-L5$"))
    expect(page.locator(".versions a").last).to_have_text("0.9 lacks this page")

    page.goto(f"{mounted}/help/search?q=limescale&project=teapot")
    expect(page.get_by_label("Project", exact=True)).to_contain_text("All projects, newest versions")
    page.get_by_label("Project", exact=True).select_option("teapot@0.9")
    expect(page.get_by_label("Version 0.9")).to_be_visible()
    expect(page.get_by_role("link", name="Docs", exact=True)).to_have_attribute("href", re.compile("0.9$"))


def test_signing_out_leaves_nothing_for_back_for_another_tab_or_for_the_next_key(page, mounted, model):
    model.script(says("Between us."), says("Hello."))
    page.goto(f"{mounted}/help/source/src/kettle.py?project=teapot")
    sign_in(page, KEY)
    page.get_by_role("link", name="Ask", exact=True).click()
    expect(ask(page, "A secret?")).to_contain_text("Between us.")
    other = page.context.new_page()
    other.goto(f"{mounted}/help/grep?pattern=boil&project=teapot")
    page.get_by_role("button", name="Sign out").click()
    expect(other.get_by_label("API key")).to_be_visible()
    for view in "ask", "kettle.py":
        expect(page.get_by_label("API key")).to_be_visible()
        page.evaluate("history.back()")
        expect(page).to_have_url(re.compile(f"signin.*{view}"))
    expect(page.get_by_label("API key")).to_be_visible()
    page.wait_for_function("() => !sessionStorage.length")

    sign_in(page, OTHER_KEY)
    page.get_by_role("link", name="Ask", exact=True).click()
    expect(ask(page, "Hello?")).to_contain_text("Hello.")
    assert "secret" not in page.content() + str(model.requests[-1])
    page.context.clear_cookies()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("API key")).to_be_visible()


def test_a_phone_gets_drawers_and_no_sideways_scroll_and_the_theme_is_kept(page):
    page.set_viewport_size({"width": 360, "height": 700})
    for path in "/", "/help/grep?pattern=POISON", "/help/source/src/kettle.py", "/help/docs/guides/descaling":
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
    expect(page.locator(".sidebar")).to_be_hidden()
    page.get_by_role("button", name="Switch between light and dark").click()
    page.get_by_role("button", name="Documents").click()
    page.locator(".sidebar summary", has_text="Reference").click()
    page.locator(".sidebar").get_by_role("link", name="Brewing").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Brewing")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_on_a_phone_nothing_is_covered_out_of_sight_or_hit_by_mistake(page):
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto("/help/docs/reference/brewing")
    code, copy = (page.locator(f".listing {part}").bounding_box() for part in ("code", ".copy"))
    assert copy["y"] + copy["height"] <= code["y"]
    behind = page.get_by_role("link", name="Ask", exact=True).bounding_box()
    page.get_by_role("button", name="Documents").click()
    page.mouse.click(380, behind["y"] + 10)
    expect(page.locator(".sidebar")).to_be_hidden()
    expect(search(page, "limescale")).to_have_count(2)
    expect(page).to_have_url(re.compile("/brewing$"))
    page.get_by_role("link", name="Open as a page").click()
    expect(page).to_have_url(re.compile("q=limescale"))
    page.goto("/help/tools/code__grep")
    page.get_by_label("pattern").fill("boil")
    page.keyboard.press("Enter")
    expect(page.locator(".reply")).to_be_in_viewport()


def test_two_taps_choose_a_range(browser, site):
    if browser.browser_type.name == "firefox":
        pytest.skip("Playwright cannot tap over WebDriver BiDi")
    with browser.new_context(base_url=site.url, has_touch=True) as context:
        page = context.new_page()
        page.goto("/help/source/src/kettle.py")
        for line, chosen in (4, "#L4"), (2, "#L2-L4"), (5, "#L5"):
            page.locator(".numbers a").nth(line - 1).tap()
            expect(page).to_have_url(re.compile(f"{chosen}$"))
