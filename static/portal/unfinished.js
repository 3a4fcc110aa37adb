// Uploads that a closed or reloaded page has left unfinished. Only this browser can go on with them, so it keeps the notes.

import { fill } from "./portal.js";
import { discardParts } from "./upload.js";

const KEPT_FOR_MS = 7 * 24 * 3600 * 1000; // As their parts are on the cluster.
const tray = document.getElementById("tray");
const { api, user } = tray.dataset;
const prefix = `unfinished ${user} ${api} `;
const rows = new Map();

function forget(key) {
  localStorage.removeItem(key);
  rows.get(key)?.remove();
}

// `names` are the files or folders that go into the folder as one row. Returns what to call once that is over.
export function remember(folder, label, names) {
  const key = `${prefix}${folder.ref} ${names.length} ${[...names].sort()[0]}`;
  forget(key);
  // Small files that travel together have no parts.
  const name = names.length === 1 ? names[0] : null;
  localStorage.setItem(key, JSON.stringify({ folder, label, name, time: Date.now() }));
  // The lock tells other tabs that this one is still at it. The browser lets go of it with the page.
  let release;
  const isOver = new Promise((resolve) => (release = resolve));
  navigator.locks?.request(key, { mode: "shared" }, () => isOver);
  return () => {
    forget(key);
    release();
  };
}

function show(key, { folder, label, name }) {
  const row = document.getElementById("unfinished").content.firstElementChild.cloneNode(true);
  row.querySelector("[data-name]").textContent = label;
  const link = row.querySelector("a");
  link.textContent = fill(link.textContent, { folder: folder.shown });
  link.href = `${link.getAttribute("href")}?path=${folder.ref}`;
  row.querySelector("button").addEventListener("click", () => {
    forget(key);
    if (name) discardParts(api, folder.ref, new Set([name])).then(() => document.body.dispatchEvent(new Event("upload-ended")));
  });
  rows.set(key, row);
  tray.append(row);
  htmx.process(row);
}

async function showAll() {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(prefix));
  const { held = [] } = (await navigator.locks?.query()) ?? {};
  for (const key of keys.sort()) {
    const note = JSON.parse(localStorage.getItem(key));
    if (!note || held.some(({ name }) => name === key)) continue;
    if (Date.now() - note.time > KEPT_FOR_MS) forget(key);
    else show(key, note);
  }
}
showAll();
