// Keeps the keyboard's focus: in place when its element is replaced or removed, and clear of bars that stick.

const GAP = 8;
let last = null;
let isKeyDown = false; // A poll's swap also gives the focus back, and that must not scroll the page.

addEventListener("keydown", () => (isKeyDown = true), true);
addEventListener("keyup", () => (isKeyDown = false), true);
addEventListener("pointerdown", () => (last = null), true);

document.addEventListener("focusin", ({ target }) => {
  last = { element: target, parents: [] };
  for (let parent = target; (parent = parent.parentElement); ) last.parents.push(parent);
  if (isKeyDown) requestAnimationFrame(() => uncover(target));
});

function uncover(element) {
  if (element.closest("[data-sticks], dialog, [popover]") || element.tabIndex < 0) return;
  for (const bar of document.querySelectorAll("[data-sticks]")) {
    const [own, other] = [element.getBoundingClientRect(), bar.getBoundingClientRect()];
    const overlaps = own.bottom > other.top && own.top < other.bottom && own.right > other.left && own.left < other.right;
    if (overlaps) scrollBy({ top: Math.min(own.bottom - other.top + GAP, own.top), behavior: "instant" });
  }
}

const identity = (element) => element.id || ["href", "name", "value", "aria-label"].map((name) => element.getAttribute(name)) + element.textContent;

// The same control in the new content, or else the part that held it, from where Tab goes on.
function successor({ element, parents }) {
  const part = parents.find((parent) => parent.isConnected && parent.offsetParent) ?? document.querySelector("main");
  const twins = [...part.querySelectorAll(element.tagName)].filter((other) => identity(other) === identity(element));
  if (twins.length === 1 && twins[0].tabIndex >= 0) return twins[0];
  if (!part.hasAttribute("tabindex")) {
    part.tabIndex = -1;
    part.addEventListener("blur", () => part.removeAttribute("tabindex"), { once: true });
  }
  return part;
}

new MutationObserver((changes) => {
  if (!last || document.activeElement !== document.body) return;
  if (!last.element.isConnected) successor(last).focus({ preventScroll: true });
  else if (changes.some(({ target }) => target === last.element)) last.element.focus({ preventScroll: true }); // It was disabled for a while.
}).observe(document.body, { childList: true, subtree: true, attributeFilter: ["disabled"] });
