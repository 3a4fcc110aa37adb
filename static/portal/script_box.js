// The submit form's script box, with findings beside their lines, and the parts that only a batch job has.

import { changed } from "./form_checks.js";
import { on, send } from "./portal.js";

const MAX_LINES_NUMBERED = 5000;
const form = document.getElementById("submit");
const script = form.elements.script;
const gutter = document.getElementById("gutter");
let findings = [];

// Behind the text box lies a copy of each line, unseen, with its number before it and its finding after it.
function showLines() {
  if (!gutter) return;
  const isTyped = !form.querySelector("[data-drop=script_pick] .picks li");
  const lines = script.value.split("\n").slice(0, MAX_LINES_NUMBERED).map((text, index) => {
    const line = document.createElement("div");
    line.append(Object.assign(document.createElement("span"), { textContent: text }));
    const here = isTyped ? findings.filter((finding) => finding.line === index + 1) : [];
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

form.addEventListener("checked", ({ detail }) => {
  findings = detail.findings;
  document.getElementById("changed-files").hidden = !detail.hasChangedFiles;
  if (form.elements.unread_table?.value) document.getElementById("unread-table").hidden = false;
  showLines();
});
form.addEventListener("input", ({ target }) => {
  if (target === script) showLines();
  if (target !== form) document.getElementById("dry-run").replaceChildren();
});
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

// From the moment a table is chosen until it is in the box, the form names it, and the portal takes no job without it.
function noteUnread(name, problem = "") {
  form.elements.unread_table.value = name;
  document.getElementById("unread-table").hidden = !problem;
  document.getElementById("sweep-problem").textContent = problem;
}
on("change", "#sweep-file", async (input) => {
  const [file] = input.files;
  const body = new FormData();
  body.append("file", file);
  input.value = "";
  noteUnread(file.name);
  const answer = await send("POST", input.dataset.url, body).done;
  const { text, detail = input.dataset.lost } = answer.getResponseHeader("Content-Type")?.includes("json") ? JSON.parse(answer.responseText) : {};
  if (form.elements.unread_table.value !== file.name) return;
  if (text?.trim()) {
    form.elements.sweep.value = text;
    form.elements.sweep_commas.value = ""; // That answer was about another table.
    noteUnread("");
  } else noteUnread(file.name, detail);
  changed();
});
on("input", "#id_sweep", (box, { inputType }) => {
  noteUnread("");
  if (inputType === "insertFromPaste" || !box.value) form.elements.sweep_commas.value = "";
});
on("click", "#unread-table button", () => {
  noteUnread("");
  changed();
});

// The scheduler's refusal of the form as it stands, if it has one.
export async function askScheduler() {
  const button = document.getElementById("ask-scheduler");
  await htmx.ajax("POST", button.getAttribute("hx-post"), { source: button, target: "#dry-run" }).catch(() => {});
  return document.querySelector("#dry-run [data-refusal]")?.textContent.trim();
}
