// Keeps the request's fields in step with the checks: a script's directives fill them, and notes stand below them.

import { fill, on } from "./portal.js";

const form = document.getElementById("submit");
const { fromScript: fromScriptText, overrides } = form.dataset;
let facts = { fields: {}, readAs: {}, misfits: {}, overridden: [] };

export const changed = () => form.dispatchEvent(new Event("input", { bubbles: true }));

// The server ignores the fields that are named here: their values are the script's, and it reads those itself.
const followed = () => form.elements.from_script.value.split(" ").filter(Boolean);
const isFollowed = (input) => followed().includes(input.name);
function follow(name, isWanted) {
  form.elements.from_script.value = [...followed().filter((other) => other !== name), ...(isWanted ? [name] : [])].join(" ");
}

function note(place, text) {
  const element = place.querySelector(":scope > .origin") ?? place.appendChild(Object.assign(document.createElement("div"), { className: "origin" }));
  element.textContent = text;
}

// A radio button without a value leaves the queue to the script, or else to the default. Only one of the two shows so.
function showScriptedQueue(name) {
  const row = document.getElementById("scripted-queue");
  const [scripted, label] = row.children;
  const usual = form.querySelector(".queues [data-name]");
  if (!usual) return;
  const isAutomatic = form.elements.queue.value === "";
  row.hidden = !name || name === usual.dataset.name;
  label.textContent = row.hidden ? "" : fill(label.dataset.text, { queue: name });
  usual.value = row.hidden && (isAutomatic || !usual.checked) ? "" : usual.dataset.name;
  if (isAutomatic) (row.hidden ? usual : scripted).checked = true;
}

function showFields() {
  for (const input of form.querySelectorAll("[data-follows]")) {
    const scripted = facts.fields[input.name];
    if (isFollowed(input) || (!input.value && input !== document.activeElement)) {
      input.value = scripted?.value ?? "";
      follow(input.name, scripted);
    }
    const isOverridden = !isFollowed(input) && facts.overridden.includes(input.name);
    const notes = isFollowed(input) ? [fromScriptText] : [facts.readAs[input.name], isOverridden && fill(overrides, scripted)];
    note(input.parentElement, notes.filter(Boolean).join("; "));
    const fold = input.closest("details:not(#resources)");
    if (scripted && fold) fold.wasOpened ??= fold.open = true;
  }
  showScriptedQueue(facts.fields.queue?.value);
  note(form.querySelector(".queues"), facts.overridden.includes("queue") ? fill(overrides, facts.fields.queue) : "");
  for (const place of form.querySelectorAll("[data-misfit]")) place.textContent = facts.misfits[place.dataset.misfit] ?? "";
}

document.addEventListener("htmx:afterSwap", ({ target }) => {
  const answer = target.id === "checks" && target.querySelector("[data-for-the-form]");
  if (!answer) return;
  facts = JSON.parse(answer.dataset.forTheForm);
  showFields();
  form.dispatchEvent(new CustomEvent("checked", { detail: facts }));
});
let isShown = false;
addEventListener("pageshow", () =>
  setTimeout(() => {
    if (performance.getEntriesByType("navigation")[0].type === "back_forward") changed(); // The browser has refilled it.
    isShown = true;
  }),
);
form.addEventListener("input", ({ target }) => {
  if (target.matches("[data-follows]")) follow(target.name, false);
  // From here on, the checks above Submit say what is still wrong.
  if (isShown) for (const marked of form.querySelectorAll(".is-invalid")) marked.classList.remove("is-invalid");
  if (isShown) for (const message of form.querySelectorAll(".invalid-feedback")) message.replaceChildren();
});
on("focusout", "[data-follows]", (input) => input.value || setTimeout(showFields));

on("change", "#application", (select) => {
  form.action = select.value;
  form.append(Object.assign(document.createElement("input"), { type: "hidden", name: "switch" }));
  form.requestSubmit();
});
addEventListener("pageshow", () => {
  form.elements.switch?.remove();
  for (const select of form.querySelectorAll("#application")) select.value = form.getAttribute("action");
});
