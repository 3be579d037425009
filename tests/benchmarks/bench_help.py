"""The Help page in Chromium: a keystroke's results, and opening a 1 MB document and a 20,000-line file."""

import multiprocessing
import statistics
import time
from contextlib import contextmanager

from tests.benchmarks.harness import WORK, Connection, Row, Skipped, elapsed_ms, percentile
from tests.browser import CHROMIUM, chromium
from tests.support import serving, sourcebook, write_tree

QUERIES = [
    "read a file line by line",
    "asyncio cancel a task",
    "subprocess.run timeout",
    "json dumps indent",
    "regular expression lookahead",
    "dataclass default factory",
    "logging rotating handler",
    "virtual environment",
]
KEYSTROKE_TARGET_MS = 50
PAUSE_TARGET_MS = 100
"""The usual bound for a page to feel immediate."""
RUNS = 3

# From the key's own timestamp to just after the frame that shows its results.
WATCH_KEYS = """() => {
    window.delays = [];
    let pressed;
    addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
    addEventListener("filled", () => requestAnimationFrame(() => {
        const { port1, port2 } = new MessageChannel();
        port1.onmessage = () => { delays.push(performance.now() - pressed); window.painted?.(); };
        port2.postMessage(0);
    }));
}"""
PAINTED = "(count) => new Promise((done) => (delays.length >= count ? done() : (window.painted = done)))"
# Chromium reports only tasks of 50 ms or more.
WATCH_PAUSES = """window.pause = 50;
new PerformanceObserver((tasks) => (pause = Math.max(pause, ...tasks.getEntries().map((t) => t.duration))))
    .observe({ type: "longtask", buffered: true });"""

# A document loads every piece, and a file colours those in sight.
COMPLETE = ".document:not(:has([data-src])), .file .piece:nth-of-type(38) .keyword"
WHEN_PRESENT = """(selector) => new Promise((done) =>
    setInterval(() => document.querySelector(selector) && done(performance.now()), 20))"""
# Painted, and scrolled by its script to the place that the address names.
WHEN_READABLE = """() => new Promise((done) => new PerformanceObserver((paints) => done(Math.max(
    paints.getEntries()[0].startTime, performance.getEntriesByType("navigation")[0].domContentLoadedEventEnd,
))).observe({ type: "paint", buffered: true }))"""


def run(corpora):
    if not CHROMIUM:
        raise Skipped("needs chromium on PATH")
    bundle, large = corpora.bundle("python-docs"), _large_bundle(corpora)
    with chromium() as browser:
        with serving("--index", bundle) as server:
            yield from _keystrokes(browser, server)
        with serving("--index", large) as server:
            browser.new_page().goto(f"{server.url}/help/docs/small")
            yield from _opening(browser, server, "a 1 MB document", "docs/large-{}")
            yield from _opening(browser, server, "a 20,000-line file", "source/large_{}.go#L19000")


def _keystrokes(browser, server):
    page = browser.new_page()
    page.goto(f"{server.url}/help/docs/tutorial/index")
    page.keyboard.press("/")
    page.wait_for_selector(".found p")
    page.evaluate(WATCH_KEYS)
    typed = 0
    for query in QUERIES:
        page.locator(".query input").select_text()
        for character in query:
            page.keyboard.type(character)
            page.evaluate(PAINTED, typed := typed + 1)
    delays = page.evaluate("delays")
    page.close()
    for name, share in ("p50", 0.5), ("p95", 0.95):
        work = f"Help: keystroke to results on screen, Python docs, {name} of {typed}"
        yield Row(work, percentile(delays, share), "target", KEYSTROKE_TARGET_MS)


def _large_bundle(corpora):
    """Real text joined into large files; a copy for each run, so that none is rendered twice."""
    pages = sorted((corpora.tree("python-docs") / "library").glob("*.rst.txt"))
    document = "\n\n".join(page.read_text() for page in pages)[:1_000_000]
    sources = sorted((corpora.tree("go") / "net" / "http").glob("*.go"))
    code = "\n".join("".join(source.read_text() for source in sources).split("\n")[:20_000])
    files = {"small.md": "# Small\n\nTea.\n"}
    for copy in range(RUNS):
        files |= {f"large-{copy}.rst": document, f"large_{copy}.go": code}
    sourcebook("index", write_tree(WORK / "help-tree", files), "--out", WORK / "help")
    return WORK / "help"


def _opening(browser, server, what, view):
    shown, complete, pauses, busy = [], [], [], []
    with _other_caller(server.url) as idle:
        time.sleep(2)
    for copy in range(RUNS):
        page = browser.new_page()
        page.add_init_script(WATCH_PAUSES)
        with _other_caller(server.url) as latencies:
            page.goto(f"{server.url}/help/{view.format(copy)}")
            complete.append(page.evaluate(WHEN_PRESENT, COMPLETE))
        shown.append(page.evaluate(WHEN_READABLE))
        busy += latencies
        pauses.append(page.evaluate("pause"))
        page.close()
    yield Row(
        f"Help: {what}, until readable",
        statistics.median(shown),
        "until complete",
        statistics.median(complete),
    )
    yield Row(
        f"Help: {what}, longest pause (50 if shorter)", statistics.median(pauses), "target", PAUSE_TARGET_MS
    )
    for name, share in ("p50", 0.5), ("p99", 0.99):
        work = f"Help: {what}, another caller's search meanwhile, {name}"
        yield Row(work, percentile(busy, share), "idle server", percentile(idle, share))


@contextmanager
def _other_caller(url):
    """Yields a list that holds its latencies afterwards. It is a process, so the driver cannot delay it."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()
    caller = context.Process(target=_call_until_told, args=[url, theirs])
    caller.start()
    latencies = ours.recv()
    try:
        yield latencies
    finally:
        ours.send("stop")
        latencies += ours.recv()
        caller.join()


def _call_until_told(url, pipe):
    connection, latencies = Connection(url), []
    connection.call("docs__search_docs", query="tea")
    pipe.send([])
    while not pipe.poll(0.005):
        latencies.append(elapsed_ms(connection.call, "docs__search_docs", query="tea"))
    pipe.send(latencies)
