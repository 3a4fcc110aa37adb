// Keeps the submit form and its script in step: directives fill the fields, and findings stand beside their lines.

import { fill, on, send } from "./portal.js";

const form = document.getElementById("submit");
const script = form.elements.script;
const gutter = document.getElementById("gutter");
const MAX_LINES_NUMBERED = 5000;
const { fromScript: fromScriptText, overrides } = form.dataset;
let facts = { fields: {}, findings: [], misfits: {}, overridden: [] };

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

function showFields() {
  for (const input of form.querySelectorAll("[data-follows]")) {
    const scripted = facts.fields[input.name];
    if (isFollowed(input) || (!input.value && input !== document.activeElement)) {
      input.value = scripted?.value ?? "";
      follow(input.name, scripted);
    }
    const isOverridden = !isFollowed(input) && facts.overridden.includes(input.name);
    note(input.parentElement, isFollowed(input) ? fromScriptText : isOverridden ? fill(overrides, scripted) : "");
    if (scripted && input.closest("details")) input.closest("details").wasOpened ??= input.closest("details").open = true;
  }
  const automatic = document.getElementById("automatic-queue");
  const queue = facts.fields.queue;
  automatic.textContent = queue ? fill(automatic.dataset.scripted, { queue: queue.value }) : automatic.dataset.default;
  note(automatic.closest("fieldset"), facts.overridden.includes("queue") ? fill(overrides, queue) : "");
  for (const place of form.querySelectorAll("[data-misfit]")) place.textContent = facts.misfits[place.dataset.misfit] ?? "";
}

// Behind the text box lies a copy of each line, unseen, with its number before it and its finding after it.
function showLines() {
  if (!gutter) return;
  const isTyped = !form.querySelector("[data-drop=script_pick] .picks li");
  const lines = script.value.split("\n").slice(0, MAX_LINES_NUMBERED).map((text, index) => {
    const line = document.createElement("div");
    line.append(Object.assign(document.createElement("span"), { textContent: text }));
    const here = isTyped ? facts.findings.filter((finding) => finding.line === index + 1) : [];
    const finding = here.find(({ level }) => level === "refuse") ?? here[0];
    if (finding) Object.assign(line, { className: finding.level }).append(Object.assign(document.createElement("em"), { textContent: finding.message }));
    return line;
  });
  gutter.replaceChildren(...lines);
  keepBehind();
}
function keepBehind() {
  gutter.style.setProperty("--down", `${script.scrollTop}px`);
  gutter.style.setProperty("--right", `${script.scrollLeft}px`);
}

document.addEventListener("htmx:afterSwap", ({ target }) => {
  const answer = target.id === "checks" && target.querySelector("[data-for-the-form]");
  if (!answer) return;
  facts = JSON.parse(answer.dataset.forTheForm);
  showFields();
  showLines();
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
  if (target === script) showLines();
  if (target !== form) document.getElementById("dry-run").replaceChildren();
  // From here on, the checks above Submit say what is still wrong.
  if (isShown) for (const marked of form.querySelectorAll(".is-invalid")) marked.classList.remove("is-invalid");
  if (isShown) for (const message of form.querySelectorAll(".invalid-feedback")) message.replaceChildren();
});
on("focusout", "[data-follows]", (input) => input.value || setTimeout(showFields));
if (gutter) {
  script.addEventListener("scroll", keepBehind);
  new ResizeObserver(() => gutter.style.setProperty("--height", `${script.offsetHeight}px`)).observe(script);
}
showLines();

document.getElementById("exact").addEventListener("toggle", ({ target }) => {
  form.elements.shows_texts.disabled = !target.open;
  changed();
});

// Below the directives, which have to stay above the first command.
on("click", "[data-module]", (button) => {
  if (form.querySelector("[data-drop=script_pick] .picks li")) return void getSelection().selectAllChildren(button);
  const lines = script.value.split("\n");
  const first = lines.findIndex((line) => line.trim() && !/^\s*(#|module\s)/.test(line));
  lines.splice(first < 0 ? lines.length - !lines.at(-1) : first, 0, `module load ${button.dataset.module}`);
  script.value = (script.value ? "" : "#!/bin/bash\n") + lines.join("\n");
  script.dispatchEvent(new Event("input", { bubbles: true }));
});
// Enter in a box that only searches, or names a template, must not submit the job.
on("keydown", "[data-not-submitting]", (input, event) => event.key === "Enter" && event.preventDefault());

on("change", "#sweep-file", async (input) => {
  const body = new FormData();
  body.append("file", input.files[0]);
  input.value = "";
  const answer = await send("POST", input.dataset.url, body).done;
  const { text, detail = input.dataset.lost } = answer.getResponseHeader("Content-Type")?.includes("json") ? JSON.parse(answer.responseText) : {};
  document.getElementById("sweep-problem").textContent = text ? "" : detail;
  if (!text) return;
  form.elements.sweep.value = text;
  changed();
});

// The scheduler's refusal of the form as it stands, if it has one.
export async function askScheduler() {
  const button = document.getElementById("ask-scheduler");
  await htmx.ajax("POST", button.getAttribute("hx-post"), { source: button, target: "#dry-run" }).catch(() => {});
  return document.querySelector("#dry-run [data-refusal]")?.textContent.trim();
}
