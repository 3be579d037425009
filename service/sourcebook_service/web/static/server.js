// Requests to the page's data routes. A failure becomes an Error with a message fit to show.

export async function request(url, options) {
  let response;
  try {
    response = await fetch(url, options);
  } catch (error) {
    throw error.name === "AbortError" ? error : new Error("Sourcebook cannot be reached. Is it still running?");
  }
  if (response.ok) return response;
  if (response.status === 401) throw new Error("You are signed out. Reload the page to sign in.");
  const body = await response.json().catch(() => ({}));
  throw new Error(body.detail ?? `The server answered ${response.status}. Reload the page.`);
}

export async function fetchHtml(url) {
  return (await request(url)).text();
}

export function post(url, body, signal) {
  const headers = { "Content-Type": "application/json" };
  return request(url, { method: "POST", headers, body: JSON.stringify(body), signal });
}

export function withParameters(address, parameters) {
  const url = new URL(address, location.href);
  for (const [name, value] of parameters) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  return url;
}
