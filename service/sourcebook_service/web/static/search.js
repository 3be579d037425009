// Search as you type: a combobox, in a dialog or on the search page.

import { failure, setHtml } from "./dom.js";
import { fetchHtml, withParameters } from "./server.js";

const search = document.querySelector(".search");
const dialog = search.closest("dialog");
const form = search.querySelector("form");
const { q: input, category } = form.elements;
const found = search.querySelector(".found");
const status = search.querySelector("[role=status]");

let shownUrl = "";
let updating = null;

const addressOf = (base) => withParameters(base, new FormData(form)).href;
const hits = () => [...found.querySelectorAll("[role=option]")];
const selected = () => found.querySelector("[aria-selected=true]");

/** One request is in flight at a time, so answers come in order and fast typing builds no queue. */
function update() {
  updating ??= catchUp().finally(() => (updating = null));
  return updating;
}

async function catchUp() {
  try {
    for (let url; (url = addressOf(form.dataset.src)) !== shownUrl; shownUrl = url) {
      setHtml(found, await fetchHtml(url));
      adoptResults();
    }
    if (dialog) search.querySelector(".search-page").href = addressOf(form.action);
    else history.replaceState(null, "", addressOf(form.action));
  } catch (error) {
    shownUrl = "";
    found.replaceChildren(failure(error));
    status.textContent = "";
  }
}

function adoptResults() {
  const { content, dataset } = found.querySelector("template");
  const chosen = category.value;
  category.replaceChildren(content);
  category.value = chosen;
  if (category.selectedIndex < 0) category.selectedIndex = 0;
  status.textContent = dataset.status;
  input.ariaExpanded = hits().length > 0;
  found.scrollTop = 0;
  select(hits()[0]);
}

function select(hit) {
  selected()?.setAttribute("aria-selected", false);
  hit?.setAttribute("aria-selected", true);
  input.setAttribute("aria-activedescendant", hit?.id ?? "");
}

function move(step) {
  const all = hits();
  select(all.at((all.indexOf(selected()) + step) % all.length));
  selected()?.scrollIntoView({ block: "nearest" });
}

function open() {
  if (dialog && !dialog.open) dialog.showModal();
  input.focus();
  input.select();
  update();
}

/** Keys act on the results of what has been typed, which may be still to come. */
async function onInputKey(event) {
  if (event.isComposing) return;
  if (event.key === "ArrowDown" || event.key === "ArrowUp") {
    event.preventDefault();
    await update();
    move(event.key === "ArrowDown" ? 1 : -1);
  } else if (event.key === "Enter") {
    event.preventDefault();
    await update();
    if (selected() && (event.ctrlKey || event.metaKey)) window.open(selected().href);
    else selected()?.click();
  }
}

function onPageKey(event) {
  const isTyping = event.target.closest("input, textarea, select");
  const withCommand = event.ctrlKey || event.metaKey;
  if (withCommand ? event.key === "k" : event.key === "/" && !isTyping) {
    event.preventDefault();
    open();
  }
}

form.addEventListener("input", ({ target }) => {
  // The whole page, from its header to its tabs, belongs to one project.
  if (!dialog && target.name === "project") location.assign(addressOf(form.action));
  else update();
});
input.addEventListener("keydown", onInputKey);
document.addEventListener("keydown", onPageKey);
document.addEventListener("click", (event) => {
  if (event.target.closest(".open-search")) open();
  const leaves = event.target.closest(".found a, .close-search") && !(event.ctrlKey || event.metaKey);
  if (leaves || event.target === dialog) dialog?.close();
});
if (!dialog) {
  shownUrl = addressOf(form.dataset.src);
  adoptResults();
}
