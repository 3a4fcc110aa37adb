// An upload's row: progress, speed, cancel and retry. Two run at a time, so the browser has connections left for pages.

import { announce } from "./news.js";
import { fill } from "./portal.js";

const AT_A_TIME = 2;
const SPEED_WINDOW_MS = 5000;
const template = document.getElementById("transfer");
export const words = template.dataset;

const waiting = [];
let running = 0;
export const isBusy = () => running > 0;
addEventListener("beforeunload", (event) => isBusy() && event.preventDefault());

function bytes(count) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(count, 1)) / 10));
  const number = (count / 1024 ** power).toLocaleString(document.documentElement.lang, { maximumFractionDigits: power ? 1 : 0 });
  return `${number} ${["B", "KB", "MB", "GB", "TB"][power]}`;
}

async function inTurn(work) {
  if (running >= AT_A_TIME) await new Promise((resolve) => waiting.push(resolve));
  else running++;
  try {
    return await work();
  } finally {
    if (waiting.length) waiting.shift()();
    else running--;
  }
}

// `ended` is called with the row each time that the upload stops, and the row's `data-state` says how.
export function transferRow(name, upload, ended, dismissed = () => {}) {
  const row = template.content.firstElementChild.cloneNode(true);
  const part = (role) => row.querySelector(`[data-${role}]`);
  const progress = row.querySelector("progress");
  part("name").textContent = progress.ariaLabel = name;
  let samples = [];

  function show(state, outcome = "") {
    row.dataset.state = state;
    row.classList.toggle("text-danger-emphasis", state === "failed");
    progress.hidden = part("detail").hidden = state !== "active";
    part("retry").hidden = state !== "failed";
    part("replace").hidden = true;
    if (outcome && part("outcome").textContent !== outcome) announce(`${name}, ${outcome}`);
    part("outcome").textContent = outcome;
  }

  function tell(news) {
    if (news === "reconnecting") {
      samples = [];
      return show("active", words.reconnecting);
    }
    const now = performance.now();
    samples = [...samples.filter(([time]) => time > now - SPEED_WINDOW_MS), [now, upload.sent]].filter(([, sent]) => sent);
    if (!samples.length) return;
    const speed = (1000 * Math.max(0, upload.sent - samples[0][1])) / (now - samples[0][0] || 1);
    progress.value = upload.sent / upload.size;
    part("detail").textContent = fill(words.progress, { sent: bytes(upload.sent), size: bytes(upload.size), speed: bytes(speed) });
    show("active");
  }

  async function start() {
    show("active");
    part("detail").textContent = words.waiting;
    try {
      await inTurn(() => upload.run(tell));
      show("done", !upload.skipped ? words.done : upload.items.length === 1 ? words.skipped : fill(words.someSkipped, { count: upload.skipped }));
    } catch (failure) {
      show("failed", failure.message || words[failure.code]);
      part("replace").hidden = failure.code !== "exists";
    }
    ended(row);
  }

  part("retry").addEventListener("click", start);
  part("replace").addEventListener("click", () => {
    upload.clash = "replace";
    start();
  });
  part("cancel").addEventListener("click", () => {
    upload.cancel();
    row.remove();
    dismissed();
    if (row.dataset.state !== "active") ended(row);
  });
  start();
  return row;
}
