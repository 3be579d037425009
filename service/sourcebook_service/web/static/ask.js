// Ask: holds the conversation, for as long as the tab lives, and sends all of it with each question.

import { announce } from "./dom.js";
import { post } from "./server.js";
import { Turn } from "./turn.js";

const form = document.querySelector(".composer");
const { question: field, send, stop, clear } = form.elements;
const conversation = document.querySelector(".conversation");
const welcome = document.querySelector(".welcome");
const KEY = `sourcebook-ask ${form.dataset.src} ${form.dataset.session}`;

let turns = JSON.parse(sessionStorage.getItem(KEY) ?? "[]").map(({ question, events }) => {
  const turn = new Turn(conversation, question);
  events.forEach((event) => turn.add(event));
  return turn;
});
let answering = null;
let press = null;

function showState() {
  send.hidden = Boolean(answering);
  stop.hidden = !answering;
  welcome.hidden = turns.length > 0;
  clear.hidden = !turns.length || Boolean(answering);
}

function save() {
  // When storage is full, the oldest turns go.
  for (let first = 0; first <= turns.length; first++) {
    try {
      return sessionStorage.setItem(KEY, JSON.stringify(turns.slice(first)));
    } catch {}
  }
}

async function* eventsOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    yield* lines.filter(Boolean).map((line) => JSON.parse(line));
  }
}

const scrollToEnd = () => scrollTo(0, document.documentElement.scrollHeight);

async function receive(turn, response) {
  for await (const event of eventsOf(response)) {
    await press;
    const isAtEnd = scrollY + innerHeight > document.documentElement.scrollHeight - 80;
    turn.add(event);
    if (isAtEnd) scrollToEnd();
  }
}

async function ask(question) {
  const earlier = turns.filter((turn) => turn.answer).map(({ question, answer }) => ({ question, answer }));
  const turn = new Turn(conversation, question);
  turns.push(turn);
  answering = new AbortController();
  turn.view.ariaBusy = true;
  showState();
  scrollToEnd();
  try {
    await receive(turn, await post(form.dataset.src, { question, earlier }, answering.signal));
    announce(turn.answer);
  } catch (error) {
    const broken = error instanceof TypeError ? "The connection broke. Ask again." : error.message;
    turn.add(error.name === "AbortError" ? { type: "stopped" } : { type: "error", message: broken });
  }
  if (!turn.answer) field.value ||= question;
  turn.view.ariaBusy = false;
  answering = null;
  showState();
  save();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (answering || !field.value.trim()) return;
  ask(field.value.trim());
  field.value = "";
  field.focus();
});
field.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  form.requestSubmit();
});
stop.addEventListener("click", () => {
  answering?.abort();
  field.focus();
});
clear.addEventListener("click", () => {
  turns = [];
  conversation.replaceChildren();
  save();
  showState();
  field.focus();
});
// Drawing would replace a link between the press and the release, and the click would be lost.
conversation.addEventListener("pointerdown", ({ target, button }) => {
  if (button || !target.closest("a")) return;
  press = new Promise((release) => {
    addEventListener("click", release, { once: true });
    setTimeout(release, 1000);
  });
});
// Leaving the page would end the answer.
conversation.addEventListener("click", ({ target }) => {
  target.closest("a")?.setAttribute("target", answering ? "_blank" : "_self");
});
addEventListener("beforeunload", () => answering?.abort());
addEventListener("pagehide", save);
showState();
