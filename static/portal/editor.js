// Edits one file. Each line keeps its own line end, and saving is refused if the file has changed on the cluster.

import { hasStrayBytes, toBytes, toText } from "./bytes.js";
import { csrfToken, on } from "./portal.js";

// hatch_build.py brings these modes.
const MODES = {
  c_cpp: /\.(c|h|cc|cpp|cxx|hpp|cu|cuh)$/i,
  fortran: /\.(f|for|f77|f90|f95|f03|f08)$/i,
  html: /\.html?$/i,
  ini: /\.(ini|cfg|conf)$/i,
  javascript: /\.js$/i,
  json: /\.(json|ipynb)$/i,
  julia: /\.jl$/i,
  latex: /\.(tex|bib)$/i,
  makefile: /^makefile$|\.mk$/i,
  markdown: /\.r?md$/i,
  matlab: /\.m$/i,
  perl: /\.p[lm]$|^#!.*perl/i,
  python: /\.(py|smk)$|^Snakefile$|^#!.*python/i,
  r: /\.r$|^#!.*Rscript/i,
  sh: /\.(sh|bash|csh|slurm|sbatch|pbs|sge|oar|job)$|^\.(bash|profile)|^#!.*sh\b/i,
  toml: /\.toml$/i,
  xml: /\.(xml|svg)$/i,
  yaml: /\.ya?ml$/i,
};
const LINE_END = /\r\n|\r|\n/g;
const BOM = "\ufeff";

const [element, saveButton, status, problem] = ["editor", "save", "saved", "save-problem"].map((id) => document.getElementById(id));
const { url, name, label } = element.dataset;
ace.config.setMessages(Object.fromEntries([...document.getElementById("editor-words").children].map((word) => [word.dataset.key, word.textContent.trim()])));

async function request(...options) {
  const answer = await fetch(...options).catch(() => null);
  problem.hidden = Boolean(answer?.ok);
  if (answer?.ok) return answer;
  const { code, detail = problem.dataset.lost } = (await answer?.json().catch(() => null)) ?? {};
  problem.querySelector("[data-message]").textContent = detail;
  problem.querySelector("[data-conflict]").hidden = code !== "changed";
  return null;
}

function open(whole, version) {
  const bom = whole.startsWith(BOM) ? BOM : "";
  const text = whole.slice(bom.length);
  let ends = text.match(LINE_END) ?? [];
  const countOf = (wanted) => ends.filter((end) => end === wanted).length;
  const usualEnd = ["\n", "\r\n", "\r"].reduce((best, end) => (countOf(end) > countOf(best) ? end : best));
  const firstLine = text.slice(0, 200).split(LINE_END)[0];
  const mode = Object.keys(MODES).find((key) => MODES[key].test(name) || (firstLine.startsWith("#!") && MODES[key].test(firstLine)));
  document.getElementById("stray-bytes").hidden = !hasStrayBytes(text);

  ace.config.set("useStrictCSP", true);
  const editor = ace.edit(element, { useWorker: false, showPrintMargin: false, behavioursEnabled: false, fontSize: 14, enableKeyboardAccessibility: true, textInputAriaLabel: label });
  editor.session.setValue(text);
  editor.session.setOptions({ mode: `ace/mode/${mode ?? "text"}`, useSoftTabs: mode !== "makefile" && !/^\t/m.test(text) });
  const followTheme = () => editor.setTheme(`ace/theme/${document.documentElement.dataset.bsTheme === "dark" ? "tomorrow_night" : "textmate"}`);
  new MutationObserver(followTheme).observe(document.documentElement, { attributeFilter: ["data-bs-theme"] });
  followTheme();

  let [changes, savedChanges] = [0, 0];
  const showState = () => (status.textContent = changes === savedChanges ? status.dataset.saved : status.dataset.unsaved);
  const removedEnds = new Map(); // By the text that went, since undoing or pasting brings it back.
  editor.session.on("change", ({ action, start, end, lines }) => {
    const count = end.row - start.row;
    const key = lines.join("\n");
    const isKnown = key.length > count || editor.session.$fromUndo;
    if (count && action === "insert") ends = ends.slice(0, start.row).concat((isKnown && removedEnds.get(key)) || Array(count).fill(usualEnd), ends.slice(start.row));
    else if (count) removedEnds.set(key, ends.splice(start.row, count));
    if (changes++ === savedChanges) showState();
  });

  async function save(headers = { "If-Match": version }) {
    if (saveButton.disabled) return;
    saveButton.disabled = true;
    const saving = changes;
    const body = toBytes(bom + editor.session.getDocument().getAllLines().map((line, row) => line + (ends[row] ?? "")).join(""));
    const answer = await request(`${url}&overwrite=true&follow_link=true`, { method: "PUT", body, headers: { ...headers, "X-CSRFToken": csrfToken() } });
    if (answer) [version, savedChanges] = [answer.headers.get("ETag"), saving];
    saveButton.disabled = false;
    showState();
  }
  on("click", "#save", () => save());
  on("click", "#save-anyway", () => save({}));
  on("keydown", "body", (body, event) => {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    save();
  });
  addEventListener("beforeunload", (event) => changes !== savedChanges && event.preventDefault());
  saveButton.disabled = false;
  editor.focus();
}

const answer = await request(url, { cache: "no-store" });
if (answer) open(toText(new Uint8Array(await answer.arrayBuffer())), answer.headers.get("ETag"));
