// A part with `data-pushed` names the word on which it asks again. jobs/pushing/pages.py is the other side.
//
// The part keeps its timer, whose requests are dropped while the socket is open and the part has seen the last word.
// So a swap that was put off is made up for, and a page behind a proxy without WebSockets still follows its jobs.

const SILENCE_MS = 75_000;
const LONGEST_PAUSE_MS = 60_000;

const address = document.querySelector("[data-socket]")?.dataset.socket;
const heard = { jobs: 0, output: 0 };
const seen = new Map();
const watched = new Set();
let socket, timer, hasBeenOpen, isResting, failures = 0;

const nameOf = ({ id, dataset }) => (dataset.pushed === "output" ? "output" : id);
const isNeeded = () => document.querySelector("[data-pushed]");

function hear(word) {
  heard[word] += 1;
  document.body.dispatchEvent(new Event(word));
}

function obey(word) {
  if (word === "listening") {
    watched.add("jobs");
    if (hasBeenOpen) hear("jobs");
    [hasBeenOpen, failures] = [true, 0];
  }
  if (word === "unwatched") watched.delete("output");
  if (word === "output") watched.add("output");
  if (word in heard) hear(word);
  document.body.classList.toggle("pushed", watched.has("jobs"));
}

function close(reopenIn) {
  clearTimeout(timer);
  if (socket) socket.onclose = socket.onmessage = null;
  socket?.close();
  socket = null;
  watched.clear();
  document.body.classList.remove("pushed");
  if (reopenIn !== undefined) timer = setTimeout(open, reopenIn);
}

function open() {
  isResting = !isNeeded();
  if (isResting) return;
  const url = new URL(address, location.href.replace(/^http/, "ws"));
  if (hasBeenOpen) url.searchParams.set("since", 2 ** 40);
  if (document.hidden) url.searchParams.set("is_hidden", "true");
  const reopen = () => close(Math.min(1000 * 2 ** failures++, LONGEST_PAUSE_MS) * (0.5 + Math.random() / 2));
  socket = Object.assign(new WebSocket(url), { onclose: reopen });
  timer = setTimeout(reopen, SILENCE_MS);
  socket.onmessage = ({ data }) => {
    clearTimeout(timer);
    timer = setTimeout(reopen, SILENCE_MS);
    obey(data);
  };
}

document.addEventListener("htmx:configRequest", (event) => {
  const { elt, triggeringEvent, headers } = event.detail;
  const word = elt.dataset.pushed;
  if (!watched.has(word)) return;
  headers["X-Pushed"] = "true";
  if (!triggeringEvent && (seen.get(nameOf(elt)) ?? 0) === heard[word]) event.preventDefault();
});
document.addEventListener("htmx:beforeSend", ({ detail: { elt, xhr } }) => {
  if (elt.dataset.pushed) xhr.pushed = { name: nameOf(elt), word: elt.dataset.pushed, count: heard[elt.dataset.pushed] };
});
document.addEventListener("htmx:afterSettle", ({ detail: { xhr } }) => {
  if (xhr?.pushed) {
    const { name, word, count } = xhr.pushed;
    delete xhr.pushed;
    seen.set(name, count);
    if (count < heard[word]) document.body.dispatchEvent(new Event(word));
  }
  if (socket && !isNeeded()) close(0);
  else if (isResting) open();
});

if (address) {
  open();
  // Only a job's page that is in sight has a lookout on the cluster.
  if (address.includes("job=")) document.addEventListener("visibilitychange", () => close(0));
  addEventListener("pagehide", () => close());
  addEventListener("pageshow", ({ persisted }) => persisted && close(0));
}
