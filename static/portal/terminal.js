// A terminal that comes back, with its scrollback, after a reload or a lost connection. See terminals/relay.py.

import { FitAddon } from "../vendor/xterm-fit/addon-fit.mjs";
import { Terminal } from "../vendor/xterm/xterm.mjs";
import { on } from "./portal.js";

const MAX_PASTE = 2 ** 20;
const LONGEST_SILENCE_MS = 25_000;
const place = document.getElementById("terminal");
const news = document.getElementById("terminal-news");
const texts = place.dataset;
const readerMode = document.getElementById("screen-reader-mode");

// The address names the terminal, and is kept with this entry of the history, which a reload keeps too.
let { address = texts.socket, wasOpen = false } = history.state ?? {};
const remember = () => history.replaceState({ address, wasOpen }, "");
let socket, silence, lostAt, position, shownBefore;
let hasEnded = false;
let isReplaying = false;

Terminal.strings.promptLabel = texts.label;
const terminal = new Terminal({
  fontFamily: getComputedStyle(document.body).getPropertyValue("--bs-font-monospace"),
  fontSize: 14,
  scrollback: 10_000,
  minimumContrastRatio: 4.5,
  theme: { background: "#16181b", foreground: "#e6e6e6" },
});
const fit = new FitAddon();
terminal.loadAddon(fit);
terminal.open(place);
fit.fit();
terminal.focus();
new ResizeObserver(() => fit.fit()).observe(place);

const send = (data) => socket.readyState === WebSocket.OPEN && socket.send(data);
const tell = (order) => send(JSON.stringify(order));
const tellSize = (columns = terminal.cols) => tell({ size: [columns, terminal.rows] });
function say(text) {
  news.textContent = text;
  news.hidden = !text;
}

function type(bytes) {
  if (isReplaying) return; // These would be answers to questions that a program asked long ago.
  if (bytes.length > MAX_PASTE) return say(texts.tooLong);
  if (news.textContent === texts.tooLong) say("");
  send(bytes);
}
terminal.onData((text) => type(new TextEncoder().encode(text)));
terminal.onBinary((text) => type(Uint8Array.from(text, (character) => character.charCodeAt(0))));
terminal.onResize(() => tellSize());
terminal.attachCustomKeyEventHandler((event) => {
  const key = event.ctrlKey && event.shiftKey && event.type === "keydown" && event.key.toLowerCase();
  if (key === "f6") readerMode.focus(); // Tab is the shell's.
  else if (key === "c") navigator.clipboard.writeText(terminal.getSelection());
  else return key !== "v";
  event.preventDefault();
  return false;
});

function show(bytes) {
  const old = Math.min(Math.max(shownBefore - position, 0), bytes.length);
  const end = (position += bytes.length);
  if (old) {
    isReplaying = true;
    terminal.write(bytes.subarray(0, old), () => (isReplaying = false));
  }
  terminal.write(bytes.subarray(old), () => tell({ shown: end }));
}

function begin({ start, shown }) {
  [position, shownBefore, lostAt] = [start, shown, null];
  wasOpen = true;
  remember();
  terminal.reset();
  say("");
  if (start) tellSize(terminal.cols - 1); // The start is gone, so a full-screen program has to draw itself again.
  setTimeout(tellSize, start ? 100 : 0);
}

function end(sentence) {
  hasEnded = true;
  if (!texts.isJob) history.replaceState(null, "");
  terminal.options.disableStdin = true;
  document.getElementById("new-terminal")?.removeAttribute("hidden");
  document.body.dispatchEvent(new Event("job-changed"));
  say(sentence);
}

function connect() {
  const query = [location.search.slice(1), `columns=${terminal.cols}&rows=${terminal.rows}`, wasOpen && "again"];
  socket = new WebSocket(`${location.origin.replace("http", "ws")}${address}?${query.filter(Boolean).join("&")}`);
  socket.binaryType = "arraybuffer";
  socket.onclose = reconnect;
  socket.onmessage = ({ data }) => {
    expectNews();
    if (typeof data !== "string") return show(new Uint8Array(data));
    const message = JSON.parse(data);
    if (message.ended) end(message.ended);
    else if ("start" in message) begin(message);
  };
  expectNews();
}

// A connection that a changed network has dropped never closes. It only falls silent.
function expectNews() {
  clearTimeout(silence);
  silence = setTimeout(reconnect, LONGEST_SILENCE_MS);
}

function reconnect() {
  clearTimeout(silence);
  socket.onclose = socket.onmessage = null;
  socket.close();
  if (hasEnded) return;
  lostAt ??= Date.now();
  const isLate = Date.now() - lostAt > 2000 * texts.graceSeconds + 10_000;
  if (isLate && !texts.isJob) return end(wasOpen ? texts.lost : texts.neverOpened);
  say(wasOpen ? texts.reconnecting : texts.neverOpened);
  setTimeout(connect, isLate ? 5000 : 1000);
}

connect();
addEventListener("pagehide", () => socket.close()); // A page that is kept for Back would stay attached.
addEventListener("hashchange", () => hasEnded || remember());

// Leaving this page would end a terminal on the login node.
on("click", "a[href]:not([href^='#'])", (link) => (link.target = hasEnded || texts.isJob ? "" : "_blank"));

readerMode.checked = terminal.options.screenReaderMode = localStorage.getItem("screen-reader") === "true";
readerMode.addEventListener("change", () => localStorage.setItem("screen-reader", (terminal.options.screenReaderMode = readerMode.checked)));
