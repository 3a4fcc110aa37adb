// The submit form's script and job files: uploaded as soon as they are chosen, or picked on the cluster.

import { changed } from "./form_checks.js";
import { chosen, dropped } from "./local_files.js";
import { announce } from "./news.js";
import { fill, on, onDrop, send } from "./portal.js";
import { askScheduler } from "./script_box.js";
import { transferRow } from "./transfer.js";
import { Failure, Upload } from "./upload.js";

const REMOTE_FILE = "application/x-hpcportal-file";
const LARGE = 100 * 2 ** 20;
const form = document.getElementById("submit");
let isWaitingToSubmit = false;

// A file takes the place of one with its name, and a script that of the one that the form came with.
function place(field, row) {
  const list = form.querySelector(`section[data-drop="${field}"] .picks`);
  for (const other of [...list.children]) {
    if (field === "script_pick" || nameOf(other) === nameOf(row)) other.querySelector(".btn-close")?.click();
  }
  const { script } = form.elements;
  if (field === "script_pick" && script.value && script.value === script.defaultValue) {
    script.value = "";
    script.dispatchEvent(new Event("input", { bubbles: true }));
  }
  list.append(row);
}

const nameOf = (row) => row.querySelector("[data-name]").textContent.split("/").at(-1);

function pickRow(field, name, value, icon) {
  const row = document.getElementById("pick").content.firstElementChild.cloneNode(true);
  row.querySelector("[data-name]").textContent = name;
  row.querySelector(".bi").className = `bi bi-${icon}`;
  Object.assign(row.querySelector("input"), { name: field, value });
  return row;
}

function pick(field, { ref, path, type }) {
  const value = `path:${ref}`;
  const isListed = [...form.querySelectorAll(`input[name="${field}"]`)].some((input) => input.value === value);
  if (isListed || (field === "script_pick" && type !== "file")) return;
  place(field, pickRow(field, path, value, "hdd-rack"));
  announce(path);
  changed();
}

const parsed = (request) => new DOMParser().parseFromString(request.responseText, "text/html").body;

function checked(request) {
  if (request.status === 200) return request;
  throw new Failure("lost", request.getResponseHeader("X-Problem") ? parsed(request).textContent.trim() : "");
}

// A file or folder on its way into a holding folder on the cluster. While that is down, a file waits on the portal.
class HeldUpload extends Upload {
  constructor(name, items) {
    super(form.dataset.api, null, items, "replace");
    this.name = name;
  }

  async run(tell) {
    const asPage = { "HX-Request": "true" };
    if (this.size > LARGE && !this.wasAsked) {
      this.wasAsked = true; // So that Retry sends it all the same.
      const refusal = await askScheduler();
      if (refusal) throw new Failure("refused", refusal);
    }
    if (!this.folder) {
      const answer = await send("POST", form.dataset.holdingUrl, null, asPage).done;
      if (answer.status === 503 && this.items[0].path === this.name && this.items[0].file) return this.#sendToPortal(tell, asPage);
      this.folder = JSON.parse(checked(answer).responseText).ref;
    }
    await super.run(tell);
    this.value = `path:${this.folder}%2F${encodeURIComponent(this.name)}`;
  }

  async #sendToPortal(tell, headers) {
    const body = new FormData();
    body.append("name", this.name);
    body.append("file", this.items[0].file);
    const answer = await send("POST", form.dataset.uploadUrl, body, headers, (bytes) => {
      this.sent = Math.min(bytes, this.size);
      tell("progress");
    }).done;
    this.value = parsed(checked(answer)).querySelector("input").value;
  }
}

// One of an application's file fields takes the name of what is dropped on it, which becomes a job file.
function fillIn(zone, fileName) {
  if (zone.dataset.fills && fileName) form.elements[zone.dataset.fills].value = fileName;
}

function uploadAll(zone, groups) {
  const field = zone.dataset.drop;
  fillIn(zone, [...groups.keys()][0]);
  const files = [...groups].filter(([name, [item]]) => item.path === name && item.file);
  for (const [name, items] of field === "script_pick" ? files.slice(0, 1) : groups) {
    for (const failed of form.querySelectorAll("[data-state=failed]")) {
      if (failed.querySelector("[data-name]").textContent === name) failed.querySelector("[data-cancel]").click();
    }
    const upload = new HeldUpload(name, items);
    const ended = (row) => {
      if (row.dataset.state === "done") row.replaceWith(pickRow(field, name, upload.value, "laptop"));
      changed();
      if (isWaitingToSubmit && !form.querySelector("[data-state=active]")) form.requestSubmit();
    };
    place(field, transferRow(name, upload, ended));
  }
}

on("change", "[data-drop] input[type=file]", (input) => {
  uploadAll(input.closest("[data-drop]"), chosen(input.files));
  input.value = "";
});
on("click", "[data-remove]", (button) => {
  button.closest("li").remove();
  changed();
});
on("click", "[data-pick]", (button) => pick(button.dataset.pick, button.closest("tr").dataset));
on("click", "[data-run-here]", (button) => {
  document.getElementById("more").open = true;
  form.elements.workdir.value = button.dataset.runHere;
  form.elements.workdir.focus();
  changed();
});
on("dragstart", "tr[data-ref]", (row, event) => event.dataTransfer.setData(REMOTE_FILE, JSON.stringify({ ...row.dataset })));
onDrop(async (zone, transfer) => {
  const remote = transfer.getData(REMOTE_FILE);
  if (!remote) return uploadAll(zone, await dropped(transfer));
  const file = JSON.parse(remote);
  if (zone.dataset.fills) fillWithRemote(zone, file);
  else pick(zone.dataset.drop, file);
}, REMOTE_FILE);

function fillWithRemote(zone, file) {
  fillIn(zone, file.path.includes("\ufffd") ? file.ref : file.path);
  changed();
}

// An application that writes its own script takes none. The picker offers each of its file fields instead.
document.addEventListener("htmx:afterSwap", ({ target }) => {
  if (!target.matches(".browser") || form.querySelector("[data-drop=script_pick]")) return;
  for (const button of target.querySelectorAll("[data-pick=script_pick]")) button.remove();
  const zones = form.querySelectorAll("[data-fills]");
  for (const row of target.querySelectorAll("tr[data-path][data-type=file]")) {
    const several = Object.assign(document.createElement("details"), { className: "for-fields", name: "for-fields" });
    if (zones.length > 1) {
      several.append(Object.assign(document.createElement("summary"), { textContent: zones[0].dataset.use }));
      row.lastElementChild.prepend(several);
    }
    for (const zone of zones) {
      const { title, label, use } = zone.dataset;
      const ariaLabel = fill(label, { name: row.querySelector(".name > *").textContent.trim(), field: title });
      const button = Object.assign(document.createElement("button"), { type: "button", className: "btn btn-sm btn-link for-field", textContent: zones.length > 1 ? title : use, ariaLabel });
      button.addEventListener("click", () => fillWithRemote(zone, row.dataset));
      if (zones.length > 1) several.append(button);
      else row.lastElementChild.prepend(button);
    }
  }
});

form.addEventListener("submit", (event) => {
  const failed = form.querySelector("[data-state=failed] [data-retry]"); // The job must not go without that file.
  failed?.focus();
  isWaitingToSubmit = !failed && form.querySelector("[data-state=active]") !== null;
  form.classList.toggle("sending", !failed);
  if (failed || isWaitingToSubmit) event.preventDefault();
});
addEventListener("pageshow", () => form.classList.remove("sending"));

// Going back, a browser restores what was typed, but not the rows that were added.
form.addEventListener("input", () => {
  const rows = [...form.querySelectorAll(".picks input")].map((input) => {
    const row = input.closest("li");
    return [input.name, row.querySelector("[data-name]").textContent, input.value, row.querySelector(".bi").className.slice(6)];
  });
  history.replaceState({ rows }, "");
});
if (history.state?.rows && performance.getEntriesByType("navigation")[0].type === "back_forward") {
  for (const row of form.querySelectorAll(".picks li")) row.remove();
  for (const row of history.state.rows) place(row[0], pickRow(...row));
}
