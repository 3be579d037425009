// The reader: fetches the rest of a long document, and marks the section being read in the outline.

import { failure, revealIn, setHtml } from "./dom.js";
import { fetchHtml } from "./server.js";

const PIXELS_A_CHARACTER = 0.45;
const READING_LINE = 140;

const article = document.querySelector(".document");
const outline = document.querySelector(".outline");
const pieces = [...article.querySelectorAll(".piece")];
const waiting = () => pieces.filter((piece) => piece.dataset.src);

function fragmentOf(link) {
  try {
    return decodeURIComponent(link.hash.slice(1));
  } catch {
    return link.hash.slice(1);
  }
}

const elementAt = (link) => document.getElementById(fragmentOf(link));

// Pieces change height as they arrive, so the browser cannot find a place again. The history keeps it as a
// piece and a distance into it. That, or else the address's section, is held until the reader moves.
let holding = true;
let saving = 0;

function holdPlace() {
  const target = elementAt(location);
  article.querySelector(".target")?.classList.remove("target");
  target?.classList.add("target");
  const piece = pieces[history.state?.piece];
  if (holding && piece) {
    piece.style.contentVisibility = "visible";
    scrollBy(0, piece.getBoundingClientRect().top - history.state.top);
  } else if (holding) {
    target?.scrollIntoView();
  }
  markSection();
}

function savePlace() {
  if (holding) return;
  const piece = nearest(pieces);
  history.replaceState({ piece: pieces.indexOf(piece), top: piece.getBoundingClientRect().top }, "");
}

function nearest(among) {
  const distances = among.map(distance);
  return among[distances.indexOf(Math.min(...distances))];
}

function distance(piece) {
  const { top, bottom } = piece.getBoundingClientRect();
  return Math.max(top - READING_LINE, READING_LINE - bottom, 0);
}

/** The nearest first, and then all, so that the browser's own Find covers the whole document. */
async function fetchPieces() {
  for (let rest; (rest = waiting()).length; ) {
    const piece = nearest(rest);
    try {
      setHtml(piece, await fetchHtml(piece.dataset.src));
    } catch (error) {
      piece.replaceChildren(failure(error));
    }
    delete piece.dataset.src;
    holdPlace();
  }
}

function markSection() {
  const links = [...(outline?.querySelectorAll("a") ?? [])];
  // A binary search, since measuring a heading lays out its piece.
  let [low, high] = [0, links.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isAbove(elementAt(links[middle]))) low = middle + 1;
    else high = middle;
  }
  const current = links[low - 1];
  if (current?.ariaCurrent) return;
  outline?.querySelector("[aria-current]")?.removeAttribute("aria-current");
  if (!current) return;
  current.ariaCurrent = "location";
  revealIn(outline, current);
}

function isAbove(heading) {
  const piece = heading?.closest(".piece");
  return piece && (distance(piece) ? piece : heading).getBoundingClientRect().top < READING_LINE;
}

addEventListener("scroll", markSection, { passive: true });
markSection();
if (waiting().length) {
  for (const piece of waiting()) {
    piece.style.setProperty("--height", `${piece.dataset.characters * PIXELS_A_CHARACTER}px`);
  }
  for (const type of ["wheel", "touchmove", "keydown", "pointerdown"]) {
    addEventListener(type, () => (holding = false), { passive: true });
  }
  addEventListener("scroll", () => {
    clearTimeout(saving);
    saving = setTimeout(savePlace, 150);
  });
  addEventListener("click", savePlace);
  addEventListener("hashchange", () => {
    holding = true;
    holdPlace();
  });
  history.scrollRestoration = "manual";
  new ResizeObserver(holdPlace).observe(article);
  holdPlace();
  fetchPieces();
}
