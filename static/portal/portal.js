// What every page needs: confirmations, local times, errors from htmx, and a log that follows its end.

const MAX_LOG_CHARACTERS = 2_000_000;
const AUTO_REFRESH_MS = 10_000;

export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

// fetch() cannot report an upload's progress.
export function send(method, url, body, progress) {
  const request = new XMLHttpRequest();
  const done = new Promise((resolve) => request.addEventListener("loadend", () => resolve(request)));
  request.upload.addEventListener("progress", (event) => (progress.value = event.total && event.loaded / event.total));
  request.open(method, url);
  request.setRequestHeader("X-CSRFToken", document.body.dataset.csrf);
  request.setRequestHeader("HX-Request", "true");
  request.send(body);
  return { done, abort: () => request.abort() };
}

export function onDrop(handle) {
  on("dragover", "[data-drop]", (zone, event) => {
    event.preventDefault();
    zone.classList.add("dropping");
  });
  on("dragleave", "[data-drop]", (zone) => zone.classList.remove("dropping"));
  on("drop", "[data-drop]", (zone, event) => {
    zone.classList.remove("dropping");
    if (handle(zone, event.dataTransfer)) event.preventDefault();
  });
}

on("click", "button[data-confirm]", (button, event) => confirm(button.dataset.confirm) || event.preventDefault());
on("submit", "form[data-confirm]", (form, event) => confirm(form.dataset.confirm) || event.preventDefault());
on("click", "[data-close-preview]", () => document.getElementById("preview").replaceChildren());
on("click", "[data-toggle-theme]", () => {
  const root = document.documentElement.dataset;
  root.bsTheme = root.bsTheme === "dark" ? "light" : "dark";
  localStorage.setItem("theme", root.bsTheme);
});

function showLocalTimes() {
  for (const time of document.querySelectorAll("time:not([title])")) {
    const timeStyle = "seconds" in time.dataset ? "medium" : "short";
    time.title = time.textContent;
    time.textContent = new Date(time.dateTime).toLocaleString(undefined, { dateStyle: "medium", timeStyle });
  }
}
showLocalTimes();
document.addEventListener("htmx:afterSwap", showLocalTimes);

// "Checked 12 s ago" must not stay so for an hour. It counts on from the server's figure, whatever this clock says.
const relative = new Intl.RelativeTimeFormat(document.documentElement.lang, { style: "short" });
setInterval(() => {
  for (const element of document.querySelectorAll("[data-age]")) {
    element.since ??= Date.now() - 1000 * element.dataset.age;
    const seconds = Math.round((Date.now() - element.since) / 1000);
    element.textContent = seconds < 60 ? relative.format(-seconds, "second") : relative.format(-Math.floor(seconds / 60), "minute");
  }
}, 1000);

// The button under a pressed pointer must not be replaced, or the click is lost.
let isPressed = false;
addEventListener("pointerdown", () => (isPressed = true));
for (const type of ["pointerup", "pointercancel", "contextmenu"]) addEventListener(type, () => (isPressed = false));

let followsLog = true;
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const isExplained = detail.xhr.getResponseHeader("X-Problem");
  document.getElementById("offline").hidden = detail.xhr.status < 500 || Boolean(isExplained);
  if (isExplained) Object.assign(detail, { shouldSwap: true, isError: false });
  if (isPressed && ["status", "checks"].includes(detail.target.id)) detail.shouldSwap = false;
  const log = document.getElementById("log");
  followsLog = !log || log.scrollHeight - log.scrollTop - log.clientHeight < 40;
});
document.addEventListener("htmx:sendError", () => (document.getElementById("offline").hidden = false));
document.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target.id === "preview") target.scrollIntoView({ block: "nearest" });
  const log = document.getElementById("log");
  if (!log || !followsLog) return;
  while (log.children.length > 2 && log.textContent.length > MAX_LOG_CHARACTERS) log.firstChild.remove();
  log.scrollTop = log.scrollHeight;
});

const autoRefresh = document.getElementById("auto-refresh");
if (autoRefresh) {
  autoRefresh.checked = localStorage.getItem("auto-refresh") === "true";
  autoRefresh.addEventListener("change", () => localStorage.setItem("auto-refresh", autoRefresh.checked));
  setInterval(() => autoRefresh.checked && !document.hidden && htmx.ajax("GET", location.href, "#jobs"), AUTO_REFRESH_MS);
}
