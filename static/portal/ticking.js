// Times that count on from the server's figure, whatever this clock says, so that a page need not ask for them.

const relative = new Intl.RelativeTimeFormat(document.documentElement.lang, { style: "short" });

function secondsOf(element, atFirst) {
  element.since ??= Date.now() - 1000 * atFirst;
  return Math.round((Date.now() - element.since) / 1000);
}

// As the server writes it.
function duration(seconds) {
  const parts = { h: Math.floor(seconds / 3600), min: Math.floor(seconds / 60) % 60, s: seconds % 60 };
  return Object.entries(parts).flatMap(([unit, amount]) => (amount ? `${amount} ${unit}` : [])).join(" ") || "0 s";
}

setInterval(() => {
  const { classList } = document.body;
  for (const element of document.querySelectorAll("[data-age]")) {
    const seconds = secondsOf(element, element.dataset.age);
    element.textContent = seconds < 60 ? relative.format(-seconds, "second") : relative.format(-Math.floor(seconds / 60), "minute");
    // A page that is told of each change is not as old as its last one.
    const isOutdated = seconds >= 60 && classList.contains("pushed") && !classList.contains("paused");
    if (element.closest("[data-checked]")) document.querySelectorAll("[data-checked]").forEach((each) => (each.hidden = isOutdated));
  }
  for (const element of classList.contains("paused") ? [] : document.querySelectorAll("[data-running]")) {
    const seconds = secondsOf(element, element.dataset.running);
    element.textContent = duration(seconds);
    const bar = element.closest(".meter")?.querySelector("progress");
    if (bar) bar.value = seconds;
  }
}, 1000);
