// The file view. All the text is there from the start; line numbers and colours come to what is in sight.

import { element, failure, setHtml } from "./dom.js";
import { fetchHtml } from "./server.js";

const file = document.querySelector(".file");
const band = file.querySelector(".chosen");
const pieces = [...file.querySelectorAll(".piece")];
const [lineCount, pieceLines] = [Number(file.dataset.lines), Number(file.dataset.pieceLines)];

function chosenLines() {
  const [, from, to = from] = location.hash.match(/^#L(\d+)(?:-L?(\d+))?$/) ?? [];
  const within = (line) => Math.min(Math.max(Number(line), 1), lineCount);
  return from ? [within(from), within(to)].sort((a, b) => a - b) : null;
}

function markLines({ scroll }) {
  const lines = chosenLines();
  band.hidden = !lines;
  if (!lines) return;
  band.style.setProperty("--first", lines[0]);
  band.style.setProperty("--count", lines[1] - lines[0] + 1);
  if (scroll) band.scrollIntoView({ inline: "start" });
}

function onNumberClick(event) {
  const link = event.target.closest(".numbers a");
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const line = Number(link.textContent);
  const [first, last] = [line, (event.shiftKey && chosenLines()?.[0]) || line].sort((a, b) => a - b);
  history.replaceState(null, "", first === last ? `#L${first}` : `#L${first}-L${last}`);
  markLines({ scroll: false });
}

async function dress(piece) {
  const first = pieces.indexOf(piece) * pieceLines + 1;
  const numbers = Array.from({ length: Math.min(pieceLines, lineCount - first + 1) }, (_, n) => first + n);
  const links = numbers.map((line) => element("a", { href: `#L${line}`, tabIndex: -1 }, line));
  piece.querySelector(".numbers").append(...links);
  if (!piece.dataset.src) return;
  // Without colours the text is still right, so a failure is not worth a message.
  const html = await fetchHtml(piece.dataset.src).catch(() => "");
  if (html) setHtml(piece.querySelector("code"), html);
  delete piece.dataset.src;
}

const nearby = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      nearby.unobserve(target);
      dress(target);
    }
  },
  { rootMargin: "1500px 0px" },
);

file.style.setProperty("--digits", String(lineCount).length);
file.style.setProperty("--piece-lines", pieceLines);
markLines({ scroll: performance.getEntriesByType("navigation")[0]?.type !== "back_forward" });
pieces.forEach((piece) => nearby.observe(piece));
file.addEventListener("click", onNumberClick);
addEventListener("hashchange", () => markLines({ scroll: true }));
document.querySelector(".go-to-line").addEventListener("submit", (event) => {
  event.preventDefault();
  location.hash = `L${event.target.elements.line.value}`;
  markLines({ scroll: true });
});

const outline = document.querySelector(".outline ul");
if (outline) {
  fetchHtml(outline.dataset.src).then(
    (html) => setHtml(outline, html),
    (error) => outline.append(failure(error)),
  );
}
