// The submit form's script and job files: uploaded as soon as they are chosen, or picked on the cluster.

import { on, onDrop, send } from "./portal.js";

const REMOTE_FILE = "application/x-hpcportal-file";
const form = document.getElementById("submit");
const uploads = new Set();
let isWaitingToSubmit = false;

const changed = () => form.dispatchEvent(new Event("input", { bubbles: true }));

function addRow(field, name) {
  const list = form.querySelector(`[data-drop="${field}"] .picks`);
  if (field === "script_pick") [...list.children].forEach(remove);
  const row = document.getElementById("pick").content.firstElementChild.cloneNode(true);
  row.querySelector("[data-name]").textContent = name;
  list.append(row);
  return row;
}

function remove(row) {
  row.upload?.abort();
  row.remove();
  changed();
}

function pick(field, { ref, path, type }) {
  const value = `path:${ref}`;
  const isListed = [...form.querySelectorAll(`input[name="${field}"]`)].some((input) => input.value === value);
  if (isListed || (field === "script_pick" && type !== "file")) return;
  Object.assign(addRow(field, path).querySelector("input"), { name: field, value });
  changed();
}

async function upload(field, file) {
  for (const failed of form.querySelectorAll("[data-failed]")) if (failed.dataset.failed === file.name) failed.remove();
  const row = addRow(field, file.name);
  const progress = Object.assign(document.createElement("progress"), { ariaLabel: file.name });
  row.querySelector("input").replaceWith(progress);
  const body = new FormData();
  body.append("field", field);
  body.append("name", file.name);
  body.append("file", file);
  row.upload = send("POST", form.dataset.uploadUrl, body, progress);
  uploads.add(row);
  const request = await row.upload.done;
  uploads.delete(row);

  const answer = new DOMParser().parseFromString(request.responseText, "text/html").body;
  if (request.status === 200 && answer.querySelector("li")) {
    row.replaceWith(answer.querySelector("li"));
  } else if (row.isConnected) {
    progress.replaceWith(request.getResponseHeader("X-Problem") ? answer.textContent : form.dataset.lost);
    row.classList.add("text-danger-emphasis");
    row.dataset.failed = file.name;
  }
  changed();
  if (isWaitingToSubmit && !uploads.size) form.requestSubmit();
}

function uploadAll(field, files) {
  for (const file of field === "script_pick" ? files.slice(0, 1) : files) upload(field, file);
  return files.length > 0;
}

on("change", "input[type=file]", (input) => {
  uploadAll(input.closest("[data-drop]").dataset.drop, [...input.files]);
  input.value = "";
});
on("click", "[data-remove]", (button) => remove(button.closest("li")));
on("click", "[data-pick]", (button) => pick(button.dataset.pick, button.closest("tr").dataset));
on("click", "[data-run-here]", (button) => {
  document.getElementById("more").open = true;
  form.elements.workdir.value = button.dataset.runHere;
  form.elements.workdir.focus();
  changed();
});
on("dragstart", "tr[data-ref]", (row, event) => event.dataTransfer.setData(REMOTE_FILE, JSON.stringify({ ...row.dataset })));
onDrop((zone, transfer) => {
  const remote = transfer.getData(REMOTE_FILE);
  if (remote) pick(zone.dataset.drop, JSON.parse(remote));
  return remote || uploadAll(zone.dataset.drop, [...transfer.files]);
});

on("change", "#application", (select) => {
  form.action = select.value;
  form.append(Object.assign(document.createElement("input"), { type: "hidden", name: "switch" }));
  form.requestSubmit();
});

form.addEventListener("submit", (event) => {
  const failed = form.querySelector("[data-failed] button"); // The job must not go without that file.
  failed?.focus();
  isWaitingToSubmit = !failed && uploads.size > 0;
  form.classList.toggle("sending", !failed);
  if (failed || isWaitingToSubmit) event.preventDefault();
});
addEventListener("pageshow", () => {
  form.classList.remove("sending");
  form.elements.switch?.remove();
  form.querySelector("#application").value = form.getAttribute("action");
});
