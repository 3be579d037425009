// Making elements. Strings become text; only `setHtml` makes markup, and only from the server's HTML.

const policy = globalThis.trustedTypes?.createPolicy("server", { createHTML: (html) => html });

export function setHtml(parent, html) {
  parent.innerHTML = policy ? policy.createHTML(html) : html;
  parent.dispatchEvent(new Event("filled", { bubbles: true }));
}

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function failure(error) {
  return element("p", { className: "notice failed", role: "alert" }, error.message);
}

export function announce(message) {
  document.querySelector(".announcements").textContent = message;
}

/** Scrolls a side panel, and not the page, to show one of its links. */
export function revealIn(panel, link) {
  const top = link.getBoundingClientRect().top - panel.getBoundingClientRect().top;
  if (top < 0 || top > panel.clientHeight - 60) panel.scrollTop += top - panel.clientHeight / 3;
}
