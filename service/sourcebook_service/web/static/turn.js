// One question and its answer, drawn from the events that ask/events.py declares.

import { element, failure, setHtml } from "./dom.js";

export class Turn {
  events = [];
  answer = "";
  #text = null;
  #step = null;
  #thought = null;

  constructor(conversation, question) {
    this.question = question;
    this.view = element("section", { className: "turn" }, element("p", { className: "question" }, question));
    conversation.append(this.view);
  }

  toJSON() {
    return { question: this.question, events: this.events };
  }

  add(event) {
    // A rendering holds all the text before it, which therefore need not be kept.
    while (event.type === "html" && ["text", "html"].includes(this.events.at(-1)?.type)) this.events.pop();
    this.events.push(event);
    this.#draw[event.type](event);
  }

  #draw = {
    reasoning: ({ text }) => {
      this.#thought ??= this.#addStep("Thinking", "");
      this.#thought.lastChild.append(text);
    },
    text: ({ text }) => {
      const block = this.#prose().lastElementChild ?? this.#prose();
      ([...block.querySelectorAll("li, pre > code")].at(-1) ?? block).append(text);
    },
    html: ({ html }) => setHtml(this.#prose(), html),
    retraction: () => {
      this.#text?.remove();
      this.#text = null;
    },
    call: (call) => {
      this.#text = this.#thought = null;
      this.#step = this.#addStep(call.name, call.arguments);
    },
    result: ({ text, is_error }) => {
      this.#step.lastChild.append(text);
      this.#step.classList.toggle("failed", is_error);
      if (is_error) this.#step.querySelector("b").append(" failed");
    },
    done: ({ answer, sources, note }) => {
      this.answer = answer;
      const links = sources.map(({ label, address }) => element("a", { href: address }, label));
      if (links.length) this.view.append(element("p", { className: "choices sources" }, "Sources", ...links));
      if (note) this.#remark(note);
    },
    error: (error) => this.view.append(failure(error)),
    stopped: () => this.#remark("Stopped."),
  };

  #remark(text) {
    this.view.append(element("p", { className: "muted small" }, text));
  }

  #prose() {
    return (this.#text ??= this.view.appendChild(element("div", { className: "prose" })));
  }

  #addStep(title, detail) {
    const summary = element("summary", { title: detail }, element("b", {}, title), element("code", {}, detail));
    return this.view.appendChild(element("details", { className: "step" }, summary, element("pre", { tabIndex: 0 })));
  }
}
