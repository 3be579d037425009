// A link from another site arrives without the SameSite cookie, so whoever is sent here may be signed in.
// If not, what the last person left in this tab and in the others must go.

const { probe, destination } = document.querySelector(".sign-in").dataset;
const { ok, status } = await fetch(probe);

if (ok) location.replace(destination + location.hash);
if (status === 401) {
  for (const key of Object.keys(sessionStorage)) {
    if (key.startsWith("sourcebook-ask ")) sessionStorage.removeItem(key);
  }
  new BroadcastChannel("sourcebook-signed-out").postMessage("");
}
