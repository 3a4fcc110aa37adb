// What Django's admin lacks for WCAG 2.2 AA, mended once its own scripts have run.

addEventListener("load", () =>
  setTimeout(() => {
    for (const icon of document.querySelectorAll(".search-label-icon")) icon.role = "img";
    for (const input of document.querySelectorAll("p.datetime input")) {
      input.ariaLabel = `${input.closest(".form-row").querySelector("label").textContent} ${input.previousSibling.textContent.trim()}`;
    }
    for (const scrolling of document.querySelectorAll(".inline-group:has(.tabular)")) scrolling.tabIndex = 0;
  }),
);
