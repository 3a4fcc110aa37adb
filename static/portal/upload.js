// Sends files into one folder of a cluster: small ones bundled as tars, large ones by tus, so that they can resume.

import { send } from "./portal.js";
import { tar } from "./tar.js";

export const SMALL = 2 ** 20;
const BUNDLE_BYTES = 16 * 2 ** 20;
const BUNDLE_ITEMS = 2000;
const CHUNK = 64 * 2 ** 20;
const SECONDS_BEFORE_RETRIES = [1, 1, 2, 3, 5, 8, 10, 15, 15, 30, 30, 30, 30];
const SECONDS_OF_SILENCE = 150;
const PART = "part "; // Begins the key by which a large file's upload is found again, even after the page was closed.

export class Failure extends Error {
  constructor(code, message = "", isPassing = false) {
    super(message);
    Object.assign(this, { code, isPassing });
  }
}

export function checked(request) {
  if (request.status >= 200 && request.status < 300) return request;
  const isJson = request.getResponseHeader("Content-Type")?.includes("json") && request.responseText;
  const { code = "lost", detail } = isJson ? JSON.parse(request.responseText) : {};
  if (request.status === 401) throw new Failure("signedOut");
  throw new Failure(code, detail, [0, 502, 503, 504].includes(request.status) || ["wrong_offset", "incomplete"].includes(code));
}

export class Upload {
  sent = 0;
  skipped = 0;
  #done = 0;
  #failures = 0;
  #isCancelled = false;
  #request;

  // `clash` is "replace", "skip", or nothing if no clash is expected.
  constructor(api, folder, items, clash) {
    Object.assign(this, { api, folder, items, clash });
    this.size = items.reduce((sum, { file }) => sum + (file?.size ?? 0), 0);
    this.steps = stepsFor(items);
  }

  // Goes on from where it stopped. `tell` is called with "progress" or "reconnecting".
  async run(tell) {
    this.tell = tell;
    this.#failures = 0;
    const unreadable = this.items.find((item) => item.isUnreadable);
    if (unreadable) throw new Failure("unreadable");
    while (this.steps.length) {
      const step = this.steps[0];
      try {
        await (step.isBundle ? this.#sendBundle(step) : this.#sendFile(step.items[0]));
      } catch (failure) {
        await this.#waitOrThrow(failure, step);
        continue;
      }
      this.sent = this.#done += step.size;
      this.#failures = 0;
      this.steps.shift();
    }
    await this.#discardParts();
  }

  cancel() {
    this.#isCancelled = true;
    this.#request?.abort();
    if (this.steps.length) this.#discardParts();
  }

  #discardParts() {
    return discardParts(this.api, this.folder, new Set(this.items.map(({ path }) => path.split("/")[0])));
  }

  async #waitOrThrow(failure, step) {
    if (this.#isCancelled || !failure.isPassing || this.#failures >= SECONDS_BEFORE_RETRIES.length) throw failure;
    // A file that has changed on this computer looks just like a lost connection.
    await Promise.all(step.items.map(({ file }) => file?.slice(0, 1).arrayBuffer())).catch(() => {
      throw new Failure("unreadable");
    });
    this.tell("reconnecting");
    await new Promise((resolve) => setTimeout(resolve, 1000 * SECONDS_BEFORE_RETRIES[this.#failures++]));
  }

  async #ask(method, url, body, headers, onProgress) {
    if (this.#isCancelled) throw new Failure("cancelled");
    let watchdog;
    const rearm = () => {
      clearTimeout(watchdog);
      watchdog = setTimeout(() => this.#request.abort(), 1000 * SECONDS_OF_SILENCE);
    };
    rearm();
    this.#request = send(method, url, body, headers, (bytes) => {
      rearm();
      this.sent = this.#done + (onProgress?.(bytes) ?? 0);
      this.tell("progress");
    });
    return this.#request.done.finally(() => clearTimeout(watchdog));
  }

  #url(route, path) {
    const ref = path ? `${this.folder}%2F${encodeURIComponent(path)}` : this.folder;
    return `${this.api}${route}/?path=${ref}`;
  }

  #replacing(url) {
    return `${url}${url.includes("?") ? "&" : "?"}overwrite=${this.clash === "replace"}`;
  }

  async #sendBundle({ items, size }) {
    const body = tar(await Promise.all(items.map(async (item) => ({ ...item, isProgram: item.file && (await isProgram(item.file)) }))));
    const answer = checked(await this.#ask("PUT", this.#replacing(this.#url("archive")), body, {}, (bytes) => (bytes * size) / body.size));
    const { skipped } = JSON.parse(answer.responseText);
    if (skipped && this.clash !== "skip") throw new Failure("exists");
    this.skipped += skipped;
  }

  async #sendFile({ path, file }) {
    const key = PART + JSON.stringify([this.api, this.folder, path, file.size, file.lastModified]);
    const note = JSON.parse(localStorage.getItem(key));
    // It arrived before its folder's upload was cut, and nobody has touched it since.
    if (note?.arrived && note.arrived === (await this.#factsOf(path))) return;
    try {
      await this.#sendByTus(path, file, key, note?.url);
    } catch (failure) {
      if (failure.code !== "exists" || this.clash !== "skip") throw failure;
      await discard(key);
      return void this.skipped++;
    }
    localStorage.removeItem(key);
    const arrived = this.steps.length > 1 && (await this.#factsOf(path));
    if (arrived) localStorage.setItem(key, JSON.stringify({ arrived }));
  }

  async #factsOf(path) {
    const answer = await this.#ask("GET", this.#url("entry", path));
    if (answer.status !== 200) return null;
    const { size, modified } = JSON.parse(answer.responseText);
    return `${size} ${modified}`;
  }

  async #sendByTus(path, file, key, url) {
    const tus = (method, address, headers, body, onProgress) => this.#ask(method, this.#replacing(address), body, { "Tus-Resumable": "1.0.0", ...headers }, onProgress);
    const known = url && (await tus("HEAD", url));
    let offset = 0;
    if (known && known.status !== 404) {
      // An answer to HEAD has no body, so it is left to the next request to say what is wrong.
      offset = Number(known.getResponseHeader("Upload-Offset") ?? file.size);
    } else {
      const mode = (await isProgram(file)) ? "&mode=777" : "";
      const begun = checked(await tus("POST", this.#url("uploads", path) + mode, { "Upload-Length": file.size }));
      const { pathname, search } = new URL(begun.getResponseHeader("Location"));
      url = pathname + search;
      localStorage.setItem(key, JSON.stringify({ url }));
    }
    do {
      const headers = { "Upload-Offset": offset, "Content-Type": "application/offset+octet-stream" };
      const answer = await tus("PATCH", url, headers, file.slice(offset, offset + CHUNK), (bytes) => offset + bytes);
      offset = Number(checked(answer).getResponseHeader("Upload-Offset"));
      this.#failures = 0;
    } while (offset < file.size);
  }
}

// A browser does not tell a file's mode.
async function isProgram(file) {
  const start = await file.slice(0, 4).text().catch(() => "");
  return start.startsWith("#!") || start === "\x7fELF";
}

function discard(key) {
  const { url } = JSON.parse(localStorage.getItem(key)) ?? {};
  localStorage.removeItem(key);
  return url && send("DELETE", url).done;
}

// The notes of the large files that were sent as one of these names, or inside it, in any version.
function partsOf(api, folder, names) {
  return Object.keys(localStorage).filter((key) => {
    const [itsApi, itsFolder, path] = key.startsWith(PART) ? JSON.parse(key.slice(PART.length)) : [];
    return itsApi === api && itsFolder === folder && names.has(path.split("/")[0]);
  });
}

export const discardParts = (api, folder, names) => Promise.all(partsOf(api, folder, names).map(discard));

function stepsFor(items) {
  const bundles = [];
  const large = [];
  for (const item of items) {
    const size = item.file?.size ?? 0;
    if (item.file && (size > SMALL || items.length === 1)) {
      large.push({ items: [item], size });
      continue;
    }
    const last = bundles.at(-1);
    if (!last || last.size > BUNDLE_BYTES || last.items.length >= BUNDLE_ITEMS) bundles.push({ isBundle: true, items: [], size: 0 });
    bundles.at(-1).items.push(item);
    bundles.at(-1).size += size;
  }
  return [...bundles, ...large];
}
