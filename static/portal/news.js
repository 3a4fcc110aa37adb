// What a screen reader is told. htmx replaces whole parts, so as live regions they would be read out at each poll.
//
// An element with a bare `data-news` is announced when its text appears. One with a key there is announced when its
// text changes, after its `data-about`.

const KEPT_MS = 10_000;

export function announce(text) {
  const line = Object.assign(document.createElement("p"), { textContent: text });
  document.getElementById("announcer").append(line);
  setTimeout(() => line.remove(), KEPT_MS);
}

function read() {
  const entries = [...document.querySelectorAll("[data-news]")].map(({ dataset, textContent }) => {
    const text = [dataset.about, textContent.replace(/\s+/g, " ").trim()].filter(Boolean).join(", ");
    return [dataset.news || text, text];
  });
  return new Map(entries);
}

let known = read();
document.addEventListener("htmx:afterSettle", () => {
  const now = read();
  for (const [key, text] of now) if (known.has(key) ? known.get(key) !== text : key === text) announce(text);
  known = now;
});
