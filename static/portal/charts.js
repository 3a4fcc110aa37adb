// Draws the charts of jobs/results/charts.py. A figure outlives htmx's swaps, and is given the data that came with each.

import { on } from "./portal.js";

const COLOURS = ["#2f7ed8", "#e0701a", "#1b9e77", "#d1407f", "#8a6fd1", "#a6761d", "#17a2b8", "#7a8691"];
const LONGEST_IN_A_LEGEND = 24; // Of a task's parameters, which otherwise show under the pointer.
const DASHES = [[], [7, 3], [2, 2], [9, 3, 2, 3]];
const charts = new Map();

const themed = (name) => getComputedStyle(document.body).getPropertyValue(name);
const asWritten = (value) => (typeof value === "number" ? String(+value.toPrecision(9)) : (value ?? "—"));

function axis(figure, name, spec) {
  const values = spec.lines.flatMap((line) => line.points.map((point) => point[name === "x" ? 0 : 1])).filter((value) => value !== null);
  const box = figure.querySelector(`[data-log-axis=${name}]`);
  const isText = values.some((value) => typeof value === "string");
  if (box) box.disabled = isText || values.some((value) => value <= 0);
  if (box && spec.has_dots && !box.dataset.chosen) box.checked = Math.max(...values) >= 100 * Math.min(...values);
  const isLog = box?.checked && !box.disabled;
  const labelsAll = Math.max(...values) < 30 * Math.min(...values);
  const color = themed("--bs-secondary-color");
  return {
    type: isText ? "category" : isLog ? "logarithmic" : "linear",
    ...(isText && { labels: [...new Set(values)].sort(), offset: true }),
    beginAtZero: spec.starts_at_zero,
    title: { display: spec[name] !== spec.title, text: spec[name], color },
    ticks: isLog ? { color, callback: (value) => (labelsAll || Number.isInteger(+Math.log10(value).toFixed(9)) ? asWritten(value) : null) } : { color, maxTicksLimit: 8 },
    grid: { color: themed("--bs-border-color-translucent") },
  };
}

function dataset(line, at, spec) {
  const colour = line.is_limit ? themed("--bs-secondary-color") : COLOURS[at % COLOURS.length];
  return {
    label: line.about && line.about.length <= LONGEST_IN_A_LEGEND ? `${line.label} (${line.about})` : line.label,
    about: line.about?.length > LONGEST_IN_A_LEGEND ? line.about : "",
    data: line.points.map(([x, y, name]) => ({ x, y, name })),
    showLine: !spec.has_dots,
    borderColor: colour,
    backgroundColor: colour,
    borderWidth: 1.5,
    borderDash: line.is_limit ? DASHES[1] : DASHES[Math.floor(at / COLOURS.length) % DASHES.length],
    pointRadius: spec.has_dots ? 4 : line.points.length < 2 ? 2 : 0,
  };
}

function draw(figure) {
  const { spec } = figure;
  if (!charts.has(figure)) charts.set(figure, new Chart(figure.querySelector("canvas"), { type: "scatter" }));
  const chart = charts.get(figure);
  const hidden = chart.data.datasets.filter((each, at) => !chart.isDatasetVisible(at)).map((each) => each.label);
  chart.data.datasets = spec.lines.map((line, at) => dataset(line, at, spec)).map((each) => ({ ...each, hidden: hidden.includes(each.label) }));
  const label = ({ raw, dataset }) => `${raw.name ?? dataset.label}: ${spec.x} ${asWritten(raw.x)}, ${spec.y} ${asWritten(raw.y)}`;
  chart.options = {
    animation: false,
    maintainAspectRatio: false,
    locale: "en", // As jobs write their numbers.
    interaction: { mode: "nearest", intersect: false },
    scales: { x: axis(figure, "x", spec), y: axis(figure, "y", spec) },
    plugins: {
      legend: { display: spec.lines.length > 1, position: "bottom", labels: { boxWidth: 14, boxHeight: 1, padding: 6, color: themed("--bs-body-color") } },
      tooltip: { callbacks: { label, afterLabel: ({ dataset }) => dataset.about } },
    },
  };
  chart.update();
}

// Filled when it is opened, and then left alone, so that a screen reader keeps its place.
function tabulate(figure) {
  const { spec } = figure;
  const sheet = figure.querySelector(".sheet");
  const table = Object.assign(document.createElement("table"), { className: "table table-sm mb-0" });
  const addRow = (tag, texts) => table.insertRow().append(...texts.map((textContent) => Object.assign(document.createElement(tag), { textContent })));
  addRow("th", [sheet.dataset.run, spec.x, spec.y]);
  for (const line of spec.lines) for (const [x, y, name] of line.points) addRow("td", [name ?? line.label, asWritten(x), asWritten(y)]);
  sheet.replaceChildren(table);
}

function drawAll() {
  for (const [figure, chart] of charts) {
    if (figure.isConnected) continue;
    chart.destroy();
    charts.delete(figure);
  }
  for (const { dataset } of document.querySelectorAll("[data-chart]")) {
    const figure = document.getElementById(dataset.for);
    if (figure.drawn === dataset.chart) continue;
    Object.assign(figure, { drawn: dataset.chart, spec: JSON.parse(dataset.chart) });
    draw(figure);
  }
}

drawAll();
document.addEventListener("htmx:afterSettle", drawAll);
document.addEventListener("toggle", ({ target }) => target.open && target.closest("figure")?.spec && tabulate(target.closest("figure")), true);
on("change", "[data-log-axis]", (box) => {
  box.dataset.chosen = true;
  draw(box.closest("figure"));
});
new MutationObserver(() => [...charts.keys()].forEach(draw)).observe(document.documentElement, { attributeFilter: ["data-bs-theme"] });
