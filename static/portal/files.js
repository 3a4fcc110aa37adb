// Uploads on the Files page. Each file goes straight to the cluster, one after the other.

import { on, onDrop, send } from "./portal.js";

const tray = document.getElementById("tray");
let queue = Promise.resolve();
let unfinished = 0;

async function upload(file, folder, row) {
  const url = `${tray.dataset.url}?path=${folder}%2F${encodeURIComponent(file.name)}`;
  const put = (query) => send("PUT", url + query, file, row.querySelector("progress")).done;
  const messageOf = (request) => (request.getResponseHeader("Content-Type")?.includes("json") ? JSON.parse(request.responseText) : {});
  let request = await put("");
  if (messageOf(request).code === "exists") {
    if (!confirm(`${messageOf(request).detail} ${tray.dataset.replace}`)) return tray.dataset.skipped;
    request = await put("&overwrite=true");
  }
  if (request.status === 201) return tray.dataset.done;
  row.classList.add("text-danger-emphasis");
  return messageOf(request).detail ?? tray.dataset.lost;
}

function enqueue(files) {
  const { folder } = document.querySelector("[data-folder]").dataset;
  for (const file of files) {
    const row = document.getElementById("transfer").content.firstElementChild.cloneNode(true);
    row.querySelector("[data-name]").textContent = row.querySelector("progress").ariaLabel = file.name;
    tray.append(row);
    unfinished++;
    queue = queue.then(async () => {
      row.querySelector("[data-outcome]").textContent = await upload(file, folder, row);
      row.querySelector("progress").remove();
      if (--unfinished === 0) await htmx.ajax("GET", document.querySelector("[data-reload]").dataset.reload, ".browser");
    });
  }
  return files.length > 0;
}

on("change", "#upload", (input) => {
  enqueue([...input.files]);
  input.value = "";
});
onDrop((zone, transfer) => enqueue([...transfer.files]));
addEventListener("beforeunload", (event) => unfinished && event.preventDefault());
