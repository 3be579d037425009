// The tool console: calls a tool with the form's arguments, which the address keeps.

import { announce, failure } from "./dom.js";
import { post, withParameters } from "./server.js";

const form = document.querySelector(".console form");
const outcome = document.querySelector(".outcome");
const problem = document.querySelector(".problem");
// A field called "action" or "elements" would hide the form's own property, so none has a name.
const fields = [...form.querySelectorAll("[data-argument]")];

function valueOf({ value, dataset }) {
  if (dataset.type === "string") return value;
  try {
    return JSON.parse(value);
  } catch {
    // The tool's own complaint is what an agent would get.
    return value;
  }
}

function show(reply) {
  outcome.querySelector(".reply pre").textContent = reply.text;
  outcome.querySelector(".reply").classList.toggle("failed", reply.is_error);
  outcome.querySelector(".reply figcaption").textContent = reply.summary;
  outcome.querySelector(".command pre").textContent = reply.curl;
  announce(reply.summary);
}

async function run() {
  const filled = fields.filter((field) => field.value !== "");
  const values = Object.fromEntries(filled.map((field) => [field.dataset.argument, valueOf(field)]));
  history.replaceState(null, "", withParameters(location.href, [["arguments", JSON.stringify(values)]]));
  problem.replaceChildren();
  outcome.ariaBusy = true;
  try {
    show(await (await post(form.dataset.src, { name: form.dataset.tool, arguments: values })).json());
  } catch (error) {
    problem.append(failure(error));
  }
  outcome.ariaBusy = false;
  outcome.hidden = problem.hasChildNodes();
  (outcome.hidden ? problem : outcome.querySelector(".reply")).scrollIntoView({ block: "nearest" });
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (outcome.ariaBusy !== "true") run();
});
form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || !event.target.matches("textarea")) return;
  event.preventDefault();
  form.requestSubmit();
});
if ("runs" in form.dataset) run();
