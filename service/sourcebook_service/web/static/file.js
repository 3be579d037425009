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

/** An entry of the history is scrolled to once. After that, Back and Reload return to where it was left. */
function markLines() {
  const lines = chosenLines();
  band.hidden = !lines;
  if (!lines) return;
  band.style.setProperty("--first", lines[0]);
  band.style.setProperty("--count", lines[1] - lines[0] + 1);
  if (!history.state) band.scrollIntoView({ inline: "start" });
  history.replaceState("shown", "");
}

/** Unlike a plain link, it also works when the address has those lines already. */
function goTo(hash) {
  history.pushState(null, "", hash);
  markLines();
  file.focus({ preventScroll: true });
}

function chooseLine(line, withShift) {
  const [from, to] = chosenLines() ?? [];
  // A finger has no Shift key, so its second tap ends a range.
  const extend = withShift || (from === to && matchMedia("(pointer: coarse)").matches);
  const [first, last] = [line, (extend && from) || line].sort((a, b) => a - b);
  history.replaceState("shown", "", first === last ? `#L${first}` : `#L${first}-L${last}`);
  markLines();
}

function onClick(event) {
  const link = event.target.closest("a[href*='#L']:not([data-keeps-place])");
  if (link?.pathname !== location.pathname || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (link.closest(".numbers")) chooseLine(Number(link.textContent), event.shiftKey);
  else goTo(link.hash);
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
markLines();
pieces.forEach((piece) => nearby.observe(piece));
document.addEventListener("click", onClick);
addEventListener("hashchange", markLines);
document.querySelector(".go-to-line").addEventListener("submit", (event) => {
  event.preventDefault();
  goTo(`#L${event.target.elements.line.value}`);
});

const outline = document.querySelector(".outline ul");
if (outline) {
  fetchHtml(outline.dataset.src).then(
    (html) => setHtml(outline, html),
    (error) => outline.append(failure(error)),
  );
}
