// Jump to a definition: a click on a name in the file view shows where it is defined.

import { failure, setHtml } from "./dom.js";
import { fetchHtml, withParameters } from "./server.js";

const GAP = 8;

const peek = document.querySelector(".peek");
let latest = null;

function placeBeside(name) {
  const { left, top, bottom } = name.getBoundingClientRect();
  const fitsBelow = bottom + GAP + peek.offsetHeight < innerHeight;
  const rightmost = document.documentElement.clientWidth - peek.offsetWidth - GAP;
  peek.style.left = `${Math.max(GAP, Math.min(left, rightmost))}px`;
  peek.style.top = `${fitsBelow ? bottom + GAP : Math.max(GAP, top - GAP - peek.offsetHeight)}px`;
}

async function show(name) {
  latest = name;
  const url = withParameters(peek.dataset.src, [["name", name.textContent.replace(/^@/, "")]]);
  const outcome = await fetchHtml(url).catch((error) => error);
  if (name !== latest) return;
  if (outcome instanceof Error) peek.replaceChildren(failure(outcome));
  else setHtml(peek, outcome);
  peek.showPopover();
  placeBeside(name);
  peek.querySelector("a")?.focus({ preventScroll: true });
}

document.querySelector(".file").addEventListener("click", ({ target }) => {
  if (target.matches(".name") && getSelection().isCollapsed) show(target);
});
peek.addEventListener("click", ({ target }) => target.closest("a") && peek.hidePopover());
addEventListener("scroll", () => peek.hidePopover(), { passive: true });
