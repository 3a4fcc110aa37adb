// Many small files as one tar. A Blob only refers to its files, so nothing is read until it is sent.

const BLOCK = 512;
const encoder = new TextEncoder();
const padding = (size) => new Uint8Array((BLOCK - (size % BLOCK)) % BLOCK);

function header(name, size, mode, type) {
  const block = new Uint8Array(BLOCK);
  const write = (offset, text) => block.set(encoder.encode(text), offset);
  const octal = (number, width) => number.toString(8).padStart(width, "0");
  block.set(name.subarray(0, 100));
  write(100, octal(mode, 7));
  write(108, `${octal(0, 7)}\0${octal(0, 7)}\0${octal(size, 11)}\0${octal(Math.floor(Date.now() / 1000), 11)}\0        ${type}`);
  write(257, "ustar  ");
  write(148, `${octal(block.reduce((sum, byte) => sum + byte), 6)}\0`);
  return block;
}

// An item is {path, file, isProgram}; one without a file is a folder.
export function tar(items) {
  const parts = items.flatMap(({ path, file, isProgram }) => {
    const name = encoder.encode(path);
    const longName = name.length < 100 ? [] : [header(encoder.encode("././@LongLink"), name.length, 0, "L"), name, padding(name.length)];
    const entry = file ? [header(name, file.size, isProgram ? 0o777 : 0o666, "0"), file, padding(file.size)] : [header(name, 0, 0o777, "5")];
    return [...longName, ...entry];
  });
  return new Blob([...parts, new Uint8Array(2 * BLOCK)]);
}
