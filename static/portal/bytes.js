// A file's bytes as text and back, without loss: a byte that is not UTF-8 becomes one of 128 private characters.

const ESCAPES = 0xf700;
const ESCAPED = /([\uf780-\uf7ff])/;
// Over bytes as characters: runs of UTF-8 without those private characters, or else one byte.
const RUN = /((?:[\0-\x7f]|[\xc2-\xdf][\x80-\xbf]|(?!\xef[\x9e\x9f])(?:\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|[\xe1-\xec\xee\xef][\x80-\xbf])[\x80-\xbf]|(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf]{2}){1,4096})|[^]/g;
const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });

export const hasStrayBytes = (text) => ESCAPED.test(text);

export function toText(bytes) {
  let characters = "";
  for (let start = 0; start < bytes.length; start += 8192) characters += String.fromCharCode(...bytes.subarray(start, start + 8192));
  return characters.replace(RUN, (found, run, at) => (run ? utf8.decode(bytes.subarray(at, at + run.length)) : String.fromCharCode(ESCAPES + bytes[at])));
}

export function toBytes(text) {
  const encoder = new TextEncoder();
  const bytes = new Uint8Array(3 * text.length);
  let length = 0;
  text.split(ESCAPED).forEach((part, n) => {
    if (n % 2) bytes[length++] = part.charCodeAt(0) - ESCAPES;
    else length += encoder.encodeInto(part, bytes.subarray(length)).written;
  });
  return bytes.subarray(0, length);
}
