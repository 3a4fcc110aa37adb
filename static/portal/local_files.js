// What was dropped or chosen, as a Map from each top-level name to its items: {path, file}, or {path} for a folder.

function grouped(items) {
  const groups = new Map();
  for (const item of items) {
    const top = item.path.split("/")[0];
    groups.get(top)?.push(item) ?? groups.set(top, [item]);
  }
  return groups;
}

async function walk(entry, path) {
  // One that cannot be read fails its own upload, and is never left out silently.
  const unreadable = () => [{ path, isUnreadable: true }];
  const ask = (method, owner) => new Promise(method.bind(owner));
  if (entry.isFile) return ask(entry.file, entry).then((file) => [{ path, file }], unreadable);
  const reader = entry.createReader();
  const children = [];
  try {
    for (let some; (some = await ask(reader.readEntries, reader)).length; ) children.push(...some);
  } catch {
    return unreadable();
  }
  return [{ path }].concat((await Promise.all(children.map((child) => walk(child, `${path}/${child.name}`)))).flat());
}

export const chosen = (files) => grouped([...files].map((file) => ({ path: file.webkitRelativePath || file.name, file })));

export async function dropped(transfer) {
  const files = [...transfer.items].filter((item) => item.kind === "file");
  const walks = files.map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? walk(entry, entry.name) : [{ path: file.name, file }];
  });
  return grouped((await Promise.all(walks)).flat());
}
