// Tells a user who is in another tab that a session is ready, has failed or is about to end.

const button = document.getElementById("notify");
const title = document.title;
const notices = () => new Map([...document.querySelectorAll("[data-notice]")].map((each) => [each.dataset.notice, each]));
const words = (element) => element.textContent.replace(/\s+/g, " ").trim();

const offer = () => (button.hidden = globalThis.Notification?.permission !== "default");
button.addEventListener("click", () => Notification.requestPermission().then(offer));
offer();

let known = notices();
document.addEventListener("htmx:afterSettle", () => {
  const now = notices();
  for (const [tag, element] of now) {
    if (known.has(tag) || document.hasFocus()) continue;
    const name = element.closest("[data-about]").dataset.about;
    document.title = `${name} · ${words(element)}`;
    if (globalThis.Notification?.permission === "granted") new Notification(name, { body: words(element), tag }).onclick = () => focus();
  }
  known = now;
});
addEventListener("focus", () => (document.title = title));
