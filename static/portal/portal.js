// What every page needs: confirmations, local times, errors from htmx, and a log that follows its end.

import "./focus.js";
import "./news.js";
import "./pushed.js";
import "./ticking.js";

const MAX_LOG_CHARACTERS = 2_000_000;
const PICKED_ENVIRONMENT = /^(source [^;&]+conda\.sh'? && conda activate [^;&]+|export CONDA_PREFIX=[^;&]+:"\$PATH")$/;

export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

const cookie = (name) => document.cookie.match(new RegExp(`(?:^|; )${name}=(\\w+)`))?.[1];
// From the cookie, not the page: signing in again in another tab replaces it. No other host can plant the first.
export const csrfToken = () => cookie("__Host-hpcportal_csrf") ?? cookie("hpcportal_csrf");
document.addEventListener("htmx:configRequest", ({ detail }) => {
  detail.headers["X-CSRFToken"] = csrfToken();
  delete detail.parameters.csrfmiddlewaretoken;
});
on("submit", "form[method=post]", (form) => (form.elements.csrfmiddlewaretoken.value = csrfToken()));

// fetch() cannot report an upload's progress.
export function send(method, url, body = null, headers = {}, onProgress = () => {}) {
  const request = new XMLHttpRequest();
  const done = new Promise((resolve) => request.addEventListener("loadend", () => resolve(request)));
  request.upload.addEventListener("progress", (event) => onProgress(event.loaded));
  request.open(method, url);
  for (const header of Object.entries({ "X-CSRFToken": csrfToken(), ...headers })) request.setRequestHeader(...header);
  request.send(body);
  return { done, abort: () => request.abort() };
}

// A translated text with its {names} filled in.
export const fill = (text, values) => text.replace(/\{(\w+)\}/g, (found, name) => values[name]);

export function onDrop(handle, ownType) {
  const isWanted = (event) => event.dataTransfer.types.some((type) => type === "Files" || type === ownType);
  // A file that misses would be opened by the browser, in place of the page.
  for (const type of ["dragover", "drop"]) addEventListener(type, (event) => isWanted(event) && event.preventDefault());
  on("dragover", "[data-drop]", (zone, event) => zone.classList.toggle("dropping", isWanted(event)));
  on("dragleave", "[data-drop]", (zone) => zone.classList.remove("dropping"));
  on("drop", "[data-drop]", (zone, event) => {
    zone.classList.remove("dropping");
    if (isWanted(event)) handle(zone, event.dataTransfer);
  });
}

on("click", "button[data-confirm]", (button, event) => confirm(button.dataset.confirm) || event.preventDefault());
on("submit", "form[data-confirm]", (form, event) => confirm(form.dataset.confirm) || event.preventDefault());
on("change", "[data-tick-all]", (all) => all.form.querySelectorAll("tbody [type=checkbox]").forEach((box) => (box.checked = all.checked)));
on("click", "[data-setup-line]", (button) => {
  const box = button.form.elements.setup_lines;
  const others = box.value.split("\n").filter((line) => line && !PICKED_ENVIRONMENT.test(line));
  box.value = [...others, button.dataset.setupLine].join("\n");
  box.focus();
});
on("click", "[data-suggests]", ({ form, dataset }) => {
  for (const [name, value] of Object.entries(JSON.parse(dataset.suggests))) {
    form.elements[name].value = value;
    form.elements[name].dispatchEvent(new Event("input", { bubbles: true }));
  }
});
let previewed;
on("click", "a[hx-target='#preview']", (link) => (previewed = link));
on("click", "[data-close-preview]", () => {
  document.getElementById("preview").replaceChildren();
  previewed?.focus();
});
on("click", "[data-toggle-theme]", () => {
  const root = document.documentElement.dataset;
  root.bsTheme = root.bsTheme === "dark" ? "light" : "dark";
  localStorage.setItem("theme", root.bsTheme);
});

// The browser's own variant of the page's language, if it has one: en-GB writes dates otherwise than en-US.
const { lang, dataset: { timeZone } } = document.documentElement;
const locale = navigator.languages.find((each) => each.startsWith(lang.slice(0, 2))) ?? lang;
const formats = { short: {}, medium: {} };
for (const timeStyle in formats) formats[timeStyle] = new Intl.DateTimeFormat(locale, { dateStyle: "medium", timeStyle, timeZone });
function showLocalTimes() {
  for (const time of document.querySelectorAll("time:not([title])")) {
    time.title = time.textContent;
    time.textContent = formats["seconds" in time.dataset ? "medium" : "short"].format(new Date(time.dateTime));
  }
}
showLocalTimes();
document.addEventListener("htmx:afterSwap", showLocalTimes);

// The button under a pressed pointer must not be replaced, or the click is lost.
let isPressed = false;
addEventListener("pointerdown", () => (isPressed = true));
for (const type of ["pointerup", "pointercancel", "contextmenu"]) addEventListener(type, () => (isPressed = false));

function dropLineBefore(chunk) {
  delete chunk.dataset.rewrites;
  for (let earlier; (earlier = chunk.previousElementSibling); earlier.remove()) {
    const end = earlier.textContent.lastIndexOf("\n") + 1;
    if (end) return void (earlier.textContent = earlier.textContent.slice(0, end));
  }
}

// A tab in the background keeps only its title up to date.
document.addEventListener("htmx:beforeRequest", (event) => {
  const repeats = event.target.getAttribute("hx-trigger")?.includes("every");
  if (document.hidden && repeats && !["status", "sessions"].includes(event.target.id)) event.preventDefault();
});
document.addEventListener("visibilitychange", () => document.hidden || document.body.dispatchEvent(new Event("shown")));

let followsLog = true;
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const isExplained = detail.xhr.getResponseHeader("X-Problem");
  document.getElementById("offline").hidden = detail.xhr.status < 500 || Boolean(isExplained);
  document.getElementById("signed-out").hidden = isExplained !== "signed_out";
  if (isExplained && isExplained !== "signed_out") Object.assign(detail, { shouldSwap: true, isError: false });
  const ids = [detail.target.id, detail.requestConfig.elt.id];
  if (isPressed && ["status", "checks", "operations", "sessions", "refresh"].some((id) => ids.includes(id))) detail.shouldSwap = false;
  const isInUse = isPressed || document.activeElement.matches("select, textarea, input:not([type=checkbox])");
  const isUnasked = detail.requestConfig.elt === detail.target && "live" in detail.target.dataset;
  if (isUnasked && isInUse && (isPressed || detail.target.contains(document.activeElement))) detail.shouldSwap = false;
  const log = document.querySelector("[data-log]");
  followsLog = !log || log.scrollHeight - log.scrollTop - log.clientHeight < 40;
});
document.addEventListener("htmx:sendError", () => (document.getElementById("offline").hidden = false));
document.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target.id === "preview") {
    target.scrollIntoView({ block: "nearest" });
    followsLog = true;
  }
  const log = document.querySelector("[data-log]");
  for (const chunk of document.querySelectorAll("[data-rewrites]")) dropLineBefore(chunk);
  if (!log || !followsLog) return;
  while (log.querySelector("[hx-trigger]") && log.children.length > 2 && log.textContent.length > MAX_LOG_CHARACTERS) log.firstChild.remove();
  log.scrollTop = log.scrollHeight;
});

const autoRefresh = document.getElementById("auto-refresh");
if (autoRefresh) {
  autoRefresh.checked = localStorage.getItem("auto-refresh") !== "false";
  const refresh = document.getElementById("refresh");
  const obey = () => document.body.classList.toggle("paused", !autoRefresh.checked);
  obey();
  autoRefresh.addEventListener("change", () => {
    localStorage.setItem("auto-refresh", autoRefresh.checked);
    obey();
    document.body.dispatchEvent(new Event("shown"));
  });
  refresh.addEventListener("htmx:confirm", (event) => autoRefresh.checked || event.preventDefault());
}
