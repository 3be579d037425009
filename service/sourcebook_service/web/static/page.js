// What every page has: side panels whose branches load when opened, and listings that can be copied.

import { announce, element, failure, revealIn, setHtml } from "./dom.js";
import { fetchHtml, withParameters } from "./server.js";

async function loadBranch({ target: branch }) {
  if (!branch.open || !branch.dataset.src) return;
  const list = branch.querySelector("ul");
  try {
    setHtml(list, await fetchHtml(branch.dataset.src));
    delete branch.dataset.src;
  } catch (error) {
    list.replaceChildren(failure(error));
  }
}

async function copy(button, code) {
  try {
    await navigator.clipboard.writeText(code.textContent);
  } catch {
    // Plain HTTP has no clipboard API, except on localhost.
    getSelection().selectAllChildren(code);
    document.execCommand("copy");
  }
  button.textContent = "Copied";
  announce("Copied");
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

function addCopyButtons(parent) {
  for (const listing of parent.querySelectorAll(".listing:not(:has(.copy))")) {
    const button = element("button", { type: "button", className: "copy" }, "Copy");
    button.addEventListener("click", () => copy(button, listing.querySelector("pre")));
    listing.append(button);
  }
}

/** The server sees neither the fragment nor what a script has since put in the address. */
function keepPlace() {
  for (const link of document.querySelectorAll("[data-keeps-place]")) {
    link.href = withParameters(location.href, [["project", new URL(link.href).searchParams.get("project")]]);
  }
}

for (const panel of document.querySelectorAll(".sidebar, .outline")) {
  const revealCurrent = () => {
    const current = panel.querySelector("[aria-current]");
    if (current) revealIn(panel, current);
  };
  revealCurrent();
  panel.addEventListener("toggle", revealCurrent);
  panel.addEventListener("click", ({ target }) => {
    // The panel's own box reaches over the page, so that a tap beside it goes no further.
    if ((target === panel || target.closest("a")) && panel.matches(":popover-open")) panel.hidePopover();
  });
}
document.addEventListener("toggle", loadBranch, { capture: true });
document.addEventListener("filled", ({ target }) => addCopyButtons(target));
addCopyButtons(document);
keepPlace();

const versions = document.querySelector(".versions");
versions?.addEventListener("click", keepPlace);
document.addEventListener("click", ({ target }) => versions?.contains(target) || versions?.removeAttribute("open"));

if (document.querySelector(".sign-out")) {
  new BroadcastChannel("sourcebook-signed-out").onmessage = () => location.reload();
  // A browser may keep a whole page alive for Back, whatever its headers say.
  addEventListener("pageshow", ({ persisted }) => {
    if (!persisted) return;
    document.body.hidden = true;
    location.reload();
  });
}
