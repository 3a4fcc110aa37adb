// Uploads on the Files page, into the folder that is open. A clash is asked about once for all that came together.

import { chosen, dropped } from "./local_files.js";
import { fill, on, onDrop, send } from "./portal.js";
import { transferRow, words } from "./transfer.js";
import { remember } from "./unfinished.js";
import { checked, SMALL, Upload } from "./upload.js";

const FEWEST_TO_BUNDLE = 5;
const NAMES_SHOWN = 8;
const tray = document.getElementById("tray");
const { api } = tray.dataset;

function ask(names) {
  const dialog = document.getElementById("clash");
  dialog.querySelector("[data-names]").textContent = names.slice(0, NAMES_SHOWN).join(", ") + (names.length > NAMES_SHOWN ? ` (+${names.length - NAMES_SHOWN})` : "");
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }));
}

// Returns how to treat files that are there, having renamed in `groups` what is to be kept beside them.
async function settleClashes(folder, groups) {
  const question = JSON.stringify({ path: folder.ref, names: [...groups.keys()] });
  const taken = JSON.parse(checked(await send("POST", `${api}clashes/`, question, { "Content-Type": "application/json" }).done).responseText);
  const answer = taken.length ? await ask(taken.map(({ name }) => name)) : "none";
  for (const { name, free_name: freeName } of answer === "keep_both" ? taken : []) {
    groups.set(freeName, groups.get(name).map((item) => ({ ...item, path: freeName + item.path.slice(name.length) })));
    groups.delete(name);
  }
  return answer;
}

function addRow(folder, label, groups, clash) {
  const forget = remember(folder, label, groups.map(([name]) => name));
  const ended = (row) => {
    if (row.dataset.state === "done") forget();
    document.body.dispatchEvent(new Event("upload-ended"));
  };
  const upload = new Upload(api, folder.ref, groups.flatMap(([, items]) => items), clash);
  tray.append(transferRow(label, upload, ended, () => upload.steps.length && forget()));
}

async function upload(folder, groups) {
  if (!groups.size) return;
  for (const row of tray.querySelectorAll("[data-state=done]")) row.remove();
  let clash;
  try {
    clash = await settleClashes(folder, groups);
  } catch (failure) {
    let isRetry = false;
    const run = async () => {
      if (isRetry) return upload(folder, groups).then(() => row.remove());
      isRetry = true;
      throw failure;
    };
    const row = transferRow([...groups.keys()].join(", "), { run, cancel() {} }, () => {});
    return tray.append(row);
  }
  if (!clash) return;
  const loose = [...groups].filter(([name, [item]]) => item.path === name && item.file?.size <= SMALL);
  if (loose.length >= FEWEST_TO_BUNDLE) {
    for (const [name] of loose) groups.delete(name);
    addRow(folder, fill(words.files, { count: loose.length }), loose, clash);
  }
  for (const [name, items] of groups) addRow(folder, name, [[name, items]], clash);
}

function openFolder() {
  const { folder, typed } = document.querySelector(".with-preview .listing").dataset;
  return { ref: folder, shown: typed };
}

// Only a drop brings all of a folder. The file chooser omits empty folders, and showDirectoryPicker names such as `12:30.log`.
const folderDialog = document.getElementById("folder-upload");
on("click", "[data-upload-folder]", () => folderDialog.showModal());
on("change", "[data-upload]", (input) => {
  folderDialog.close();
  upload(openFolder(), chosen(input.files));
  input.value = "";
});
document.body.dataset.drop = "upload";
onDrop(async (zone, transfer) => {
  folderDialog.close();
  upload(openFolder(), await dropped(transfer));
});
