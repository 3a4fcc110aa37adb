// The Permissions dialog. Its boxes write changes such as g+w, so that each file keeps the bits that were not touched.

import { on } from "./portal.js";

const OCTAL = /^[0-7]{3,4}$/;
const CLAUSE = /^([ugoa]*)([-+=])([rwxXst]*)$/;
const boxesOf = (form) => [...form.querySelectorAll("[data-bit]")];
const clausesOf = (form) => form.elements.mode.value.trim().split(",").filter(Boolean);

// "on", "off" or "mixed". What is inside a folder may have any mode.
const untouched = (box) => (box.form.elements.recursive.checked ? "mixed" : box.dataset.was);

function stateOf(box) {
  const mode = box.form.elements.mode.value.trim();
  if (OCTAL.test(mode)) return parseInt(mode, 8) & (256 >> boxesOf(box.form).indexOf(box)) ? "on" : "off";
  const [who, right] = box.dataset.bit;
  let state = untouched(box);
  for (const clause of clausesOf(box.form)) {
    const [, whom, sign, rights] = clause.match(CLAUSE) ?? [];
    if (!sign || (whom && !whom.includes(who) && !whom.includes("a"))) continue;
    if (rights.toLowerCase().includes(right)) state = sign === "-" ? "off" : "on";
    else if (sign === "=") state = "off";
  }
  return state;
}

export function showMode(container) {
  for (const box of boxesOf(container)) Object.assign(box, { checked: stateOf(box) === "on", indeterminate: stateOf(box) === "mixed" });
}

// With X, a tree's folders can be opened, and its data does not become programs.
const fitted = (form, clause) => clause.replace(/^([ugo]\+)[xX]$/, form.elements.recursive.checked ? "$1X" : "$1x");

function toggle(box) {
  const { form } = box;
  const { mode } = form.elements;
  if (OCTAL.test(mode.value.trim())) {
    const bit = 256 >> boxesOf(form).indexOf(box);
    mode.value = (parseInt(mode.value, 8) ^ bit).toString(8).padStart(3, "0");
    return;
  }
  const [who, right] = box.dataset.bit;
  const wanted = { mixed: "on", on: "off", off: untouched(box) === "mixed" ? "mixed" : "on" }[stateOf(box)];
  mode.value = clausesOf(form).filter((clause) => ![`${who}+${right}`, `${who}-${right}`].includes(clause.toLowerCase())).join();
  if (stateOf(box) !== wanted) mode.value = [...clausesOf(form), fitted(form, `${who}${wanted === "off" ? "-" : "+"}${right}`)].join();
}

on("input", "#dialog #mode", ({ form }) => showMode(form));
on("change", "[data-bit]", (box) => {
  toggle(box);
  showMode(box.form);
});
on("change", "#dialog [name=recursive]", ({ form }) => {
  form.elements.mode.value = clausesOf(form).map((clause) => fitted(form, clause)).join();
  showMode(form);
});
