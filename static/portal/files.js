// The Files page: the selection, its menu and dialogs, and the keyboard.

import "./files_upload.js";
import { showMode } from "./permissions.js";
import { fill, on } from "./portal.js";

const ARCHIVE = /\.(zip|tar|tgz|tbz2?|txz|tar\.(gz|bz2|xz|zst))$/i;
const dialog = document.getElementById("dialog");
const menu = document.getElementById("row-menu");
const listing = () => document.querySelector(".with-preview .listing");
const boxes = () => [...listing().querySelectorAll("[name=paths]")];
const ticked = () => boxes().filter((box) => box.checked);

function showSelection() {
  const rows = ticked().map((box) => box.closest("tr").dataset);
  const all = listing().querySelector("[name=all]");
  if (all && rows.length < boxes().length) all.checked = false;
  const count = all?.checked ? Number(all.value) : rows.length;
  const file = count === 1 && rows[0].type === "file";
  const fits = { one: count === 1, file, zip: !file, files: rows.every((row) => row.type === "file"), archive: file && ARCHIVE.test(rows[0].ref) };
  const opens = ({ suffixes }) => count === 1 && (file ? suffixes.split(" ").some((end) => end && rows[0].ref.toLowerCase().endsWith(end)) : rows[0].type === "directory");
  for (const action of document.querySelectorAll("[data-needs]")) action.hidden = !("suffixes" in action.dataset ? opens(action.dataset) : fits[action.dataset.needs]);
  for (const link of document.querySelectorAll("[data-link]")) link.href = `${link.dataset.link}?path=${rows[0]?.ref}`;
  const bar = document.getElementById("selected");
  bar.hidden = !count || menu.isForOneRow;
  const counter = bar.querySelector("[data-count]");
  counter.textContent = fill(counter.dataset.count, { count });
  const page = listing().querySelector("[data-select-page]");
  if (page) Object.assign(page, { checked: rows.length === boxes().length, indeterminate: rows.length > 0 && rows.length < boxes().length });
}

function select(isWanted) {
  for (const box of boxes()) box.checked = isWanted(box);
  showSelection();
}

let lastTicked;
on("click", "[name=paths]", (box, event) => {
  const [from, to] = [boxes().indexOf(lastTicked), boxes().indexOf(box)].sort((a, b) => a - b);
  if (event.shiftKey && from >= 0) for (const between of boxes().slice(from, to + 1)) between.checked = box.checked;
  lastTicked = box;
  menu.isForOneRow = false;
  showSelection();
});
on("change", "[data-select-page], [name=all]", (box) => {
  menu.isForOneRow = false;
  const isOn = box.checked || box.name === "all";
  select(() => isOn);
});

// A row's own menu acts on that row alone, for as long as it or its dialog is open.
function selectRow(row) {
  menu.isForOneRow = true;
  select((box) => row.contains(box));
}
on("click", "[popovertarget=row-menu]", (button) => {
  selectRow(button.closest("tr"));
  menu.opener = button;
});
menu.addEventListener("toggle", ({ newState }) => {
  if (newState !== "open") return;
  const { right, bottom } = menu.opener.getBoundingClientRect();
  menu.style.left = `${Math.max(8, right - menu.offsetWidth)}px`;
  menu.style.top = `${Math.max(8, Math.min(bottom, innerHeight - menu.offsetHeight - 8))}px`;
  menu.querySelector("button:not([hidden])").focus();
});
menu.addEventListener("beforetoggle", ({ newState }) => {
  if (newState === "closed") setTimeout(() => menu.isForOneRow && !menu.matches(":popover-open") && select(() => false));
});
menu.addEventListener("click", () => menu.hidePopover());

// The list is read again after each change, and keeps its selection and focus.
const reloader = document.body.appendChild(document.createElement("div"));
reloader.setAttribute("hx-sync", "this:replace");
const reload = () => htmx.ajax("GET", listing().dataset.reload, { source: reloader, target: listing(), select: ".listing", swap: "outerHTML" }).catch(() => {}); // A later one has replaced it.
let kept;
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.requestConfig.elt !== reloader) return;
  kept = { refs: new Set(ticked().map((box) => box.value)), all: listing().querySelector("[name=all]")?.checked, focused: document.activeElement.closest(".listing tr")?.dataset.ref };
});
document.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target !== listing()) return;
  const all = listing().querySelector("[name=all]");
  if (all) all.checked = Boolean(kept?.all);
  select((box) => kept?.all || kept?.refs.has(box.value));
  if (kept?.focused) focusRow(boxes().find((box) => box.value === kept.focused)?.closest("tr") ?? listing().querySelector("tbody tr"));
  kept = null;
  checkPreview();
});

// The file that is shown may have changed or gone with the list.
const checkPreview = () => document.querySelector("#preview [data-check]")?.dispatchEvent(new Event("check"));
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const asker = detail.requestConfig.elt;
  if (asker.matches("[data-check]") && !asker.isConnected) detail.shouldSwap = false; // Another file is shown by now.
});
for (const type of ["upload-ended", "operation-ended"]) document.body.addEventListener(type, reload);
document.body.addEventListener("files-changed", ({ detail }) => {
  if (detail.done) {
    dialog.close();
    select(() => false);
  }
  reload();
});

let cameByKeyboard = false;
document.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target === dialog && dialog.children.length) {
    if (!dialog.open) dialog.showModal();
    showMode(dialog);
    const name = dialog.querySelector("#name");
    name?.setSelectionRange(0, name.value.slice(1).search(/\.|$/) + 1);
  } else if (dialog.contains(target) && target.matches(".browser")) {
    if (target.wasShown) dialog.querySelector("#destination").value = target.querySelector(".listing").dataset.typed;
    target.wasShown = true;
  } else if (target.matches(".browser")) {
    showSelection();
    checkPreview();
    if (cameByKeyboard) focusRow(listing().querySelector("tbody tr"));
    cameByKeyboard = false;
  }
});
on("click", "[data-close-dialog]", () => dialog.close());
dialog.addEventListener("click", ({ target }) => target === dialog && !dialog.querySelector("form") && dialog.close());
// What was typed there is a new question, not an answer about the old clash.
on("keydown", "#dialog input", (input, event) => {
  if (event.key !== "Enter" || !dialog.querySelector("[name=clash]")) return;
  event.preventDefault();
  input.form.requestSubmit();
});

function focusRow(row) {
  (row?.querySelector(".name a") ?? row?.querySelector("[name=paths]") ?? document.getElementById("filter")).focus();
}

on("keydown", "body", (body, event) => {
  const { key, target } = event;
  if (document.querySelector("dialog[open]") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (menu.contains(target)) {
    const items = [...menu.querySelectorAll(":is(a, button):not([hidden])")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    if (step) event.preventDefault();
    return step && items.at((items.indexOf(target) + step) % items.length).focus();
  }
  const row = target.closest(".with-preview .listing tbody tr");
  const isTyping = target.matches("input:not([type=checkbox])");
  const act = () => {
    if (!row.querySelector("[name=paths]").checked) row.querySelector("[name=paths]").checked = true;
    if (key === "F2") select((box) => row.contains(box));
    menu.isForOneRow = false;
    showSelection();
    document.querySelector(`#selected [data-key=${key}]`).click();
  };
  const keys = {
    ArrowDown: (row || target.id === "filter") && (() => focusRow(row ? (row.nextElementSibling ?? row) : listing().querySelector("tbody tr"))),
    ArrowUp: row && (() => focusRow(row.previousElementSibling)),
    " ": row && target.matches("a") && (() => row.querySelector("[name=paths]").click()),
    Delete: row && act,
    F2: row && act,
    Backspace: !isTyping && (() => document.querySelector(".with-preview .trail a:nth-last-of-type(2)")?.click()),
    // WCAG allows a bare character as a shortcut only inside the part that it belongs to.
    "/": !isTyping && target.closest(".browser") && (() => document.getElementById("filter").focus()),
  };
  cameByKeyboard = key === "Backspace" ? !isTyping : key === "Enter" && (Boolean(row) || target.name === "go");
  if (!keys[key]) return;
  event.preventDefault();
  keys[key]();
});
addEventListener("pageshow", ({ persisted }) => {
  setTimeout(showSelection);
  if (persisted) reload(); // Back has brought the page as it was left.
});
showSelection();
