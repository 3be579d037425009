// A link from another site arrives without the SameSite cookie, so whoever is sent here may be signed in.

const { probe, destination } = document.querySelector(".sign-in").dataset;

if ((await fetch(probe)).ok) location.replace(destination + location.hash);
