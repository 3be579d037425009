// Jump to a definition: a name in the file view, clicked or chosen by keyboard, shows where it comes from.

import { failure, setHtml } from "./dom.js";
import { fetchHtml, withParameters } from "./server.js";

const GAP = 8;

const file = document.querySelector(".file");
const peek = document.querySelector(".peek");
let latest = null;

function placeBeside(name) {
  const { left, top, bottom } = name.getBoundingClientRect();
  const fitsBelow = bottom + GAP + peek.offsetHeight < innerHeight;
  const rightmost = document.documentElement.clientWidth - peek.offsetWidth - GAP;
  peek.style.left = `${Math.max(GAP, Math.min(left, rightmost))}px`;
  peek.style.top = `${fitsBelow ? bottom + GAP : Math.max(GAP, top - GAP - peek.offsetHeight)}px`;
}

function placeOf(name) {
  const before = new Range();
  before.setStart(name.closest("code"), 0);
  before.setEndBefore(name);
  const lines = before.toString().split("\n");
  const piece = [...file.querySelectorAll(".piece")].indexOf(name.closest(".piece"));
  return { line: piece * file.dataset.pieceLines + lines.length, column: [...lines.at(-1)].length };
}

async function show(name) {
  latest = name;
  const url = withParameters(peek.dataset.src, Object.entries({ name: name.textContent, ...placeOf(name) }));
  const outcome = await fetchHtml(url).catch((error) => error);
  if (name !== latest) return;
  if (outcome instanceof Error) peek.replaceChildren(failure(outcome));
  else setHtml(peek, outcome);
  peek.showPopover();
  placeBeside(name);
  peek.querySelector("a")?.focus({ preventScroll: true });
}

/** Left or right starts at the chosen line, or at the top of the window. Until then, up and down scroll. */
function nameAfter(key, current) {
  const names = [...file.querySelectorAll(".name")];
  const top = (element) => element.getBoundingClientRect().top;
  if (current === file) {
    const band = top(file.querySelector(".chosen"));
    const start = band > 0 && band < innerHeight ? band : innerHeight / 5;
    const piece = [...file.querySelectorAll(".piece")].findLast((piece, at) => !at || top(piece) <= start);
    return /Left|Right/.test(key) && [...piece.querySelectorAll(".name")].find((name) => top(name) >= start - 2);
  }
  const at = names.indexOf(current);
  const onward = /Right|Down/.test(key) ? names.slice(at + 1) : names.slice(0, at).reverse();
  return onward.find((name) => /Left|Right/.test(key) || top(name) !== top(current));
}

file.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (event.key === "Enter" && event.target.matches(".name")) show(event.target);
  const name = event.key.startsWith("Arrow") && nameAfter(event.key, event.target);
  if (!name) return;
  event.preventDefault();
  Object.assign(name, { tabIndex: -1, role: "button" }).focus();
});
file.addEventListener("click", ({ target }) => {
  if (target.matches(".name") && getSelection().isCollapsed) show(target);
});
peek.addEventListener("click", ({ target }) => target.closest("a") && peek.hidePopover());
addEventListener("scroll", () => peek.matches(":hover") || peek.hidePopover(), { passive: true });
