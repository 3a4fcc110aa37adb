// A desktop that takes the size of the window, and shares the clipboard as far as the browser allows.

import RFB from "../vendor/novnc/core/rfb.js";

const RETRY_MS = 2000;
const [screen, news, box] = ["screen", "news", "clipboard-text"].map((id) => document.getElementById(id));
let desktop;

function connect() {
  desktop = Object.assign(new RFB(screen, `${location.origin.replace("http", "ws")}/`), { resizeSession: true });
  desktop.addEventListener("connect", () => {
    news.textContent = "";
    desktop.focus();
  });
  desktop.addEventListener("disconnect", () => {
    news.textContent = news.dataset.lost;
    setTimeout(connectAgain, RETRY_MS);
  });
  desktop.addEventListener("clipboard", ({ detail }) => {
    box.value = detail.text;
    navigator.clipboard?.writeText(detail.text).catch(() => {});
  });
}

// A socket cannot say why it was refused, but the page does.
async function connectAgain() {
  const answer = await fetch("/").catch(() => null);
  if (answer?.status >= 400 && answer.status < 500) location.reload();
  else connect();
}

function share(text) {
  box.value = text;
  desktop.clipboardPasteFrom(text);
}

box.addEventListener("input", () => desktop.clipboardPasteFrom(box.value));
document.getElementById("clipboard").addEventListener("toggle", ({ newState }) => newState === "closed" && desktop.focus());
document.getElementById("full-screen").addEventListener("click", () => screen.requestFullscreen().then(() => desktop.focus()));
// Only where the browser can be asked once and for all. Others would ask at each return to the window.
addEventListener("focus", async () => {
  try {
    await navigator.permissions.query({ name: "clipboard-read" });
    const text = await navigator.clipboard.readText();
    if (text && text !== box.value) share(text);
  } catch {
    // The box is still there.
  }
});

news.textContent = news.dataset.connecting;
connect();
