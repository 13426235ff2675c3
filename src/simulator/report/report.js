// Draws the report's charts and folds its long tables. The text and the tables are complete without it.
import { timeChart } from "../../pages/chart.js";
import { el } from "../../pages/dom.js";
import { formatCount, formatNumber } from "../../pages/format.js";
import { seriesColour } from "../../pages/palette.js";

/**
 * As html_charts.cc writes it.
 * @typedef {keyof typeof UNITS} Unit
 * @typedef {{policy: string, colour: number, values: (number | null)[]}} PolicySeries
 * @typedef {{xUnit: Unit, yUnit: Unit, x: number[], series: PolicySeries[]}} ChartData
 */

const ROWS_BEFORE_FOLD = 36;
const WHOLE_STEPS = [0, 1, 2, 3, 4, 5, 6].flatMap((power) => [1, 2, 5].map((digit) => digit * 10 ** power));
const CLOCK_STEPS = [
  ...[1, 60].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((count) => count * unit)),
  ...[1, 2, 3, 6, 12].map((hours) => hours * 3600),
  ...WHOLE_STEPS.map((days) => days * 86400),
];

/**
 * Every unit that is not 0, so that ticks stay apart on a zoomed axis: `40d 3h 30m`.
 * @param {number} seconds
 */
function formatElapsed(seconds) {
  const whole = Math.round(seconds);
  const amounts = [Math.floor(whole / 86400), Math.floor(whole / 3600) % 24, Math.floor(whole / 60) % 60, whole % 60];
  return amounts.flatMap((amount, unit) => (amount ? [`${amount}${"dhms"[unit]}`] : [])).join(" ") || "0";
}

/** @satisfies {Record<string, {format?: (value: number) => string, steps?: number[]}>} */
const UNITS = {
  count: { format: (value) => formatNumber(value), steps: WHOLE_STEPS },
  percent: { format: (value) => `${formatNumber(value)}%`, steps: undefined },
  duration: { format: formatElapsed, steps: CLOCK_STEPS },
  date: { format: undefined, steps: undefined },
  nodes: { format: (value) => formatCount(value, "node"), steps: WHOLE_STEPS },
  gpus: { format: (value) => formatNumber(value), steps: undefined },
};

/**
 * A line hides any that has the same values, which would look like missing data.
 * @param {PolicySeries[]} series
 */
function describeEqualLines(series) {
  /** @type {Map<string, string[]>} */
  const policiesByLine = new Map();
  for (const { policy, values } of series) {
    const line = values.join();
    policiesByLine.set(line, [...(policiesByLine.get(line) ?? []), policy]);
  }
  const shared = [...policiesByLine.values()].filter((policies) => policies.length > 1);
  return shared.map((policies) => ` One line stands for ${new Intl.ListFormat("en-GB").format(policies)}.`).join("");
}

/** @param {HTMLElement} plot */
function drawPlot(plot) {
  const [heading, explanation] = plot.children;
  /** @type {ChartData} */
  const { xUnit, yUnit, x, series } = JSON.parse(plot.dataset.chart ?? "");
  const { figure } = timeChart(plot, {
    title: heading.textContent ?? "",
    x,
    series: series.map(({ policy, colour, values }) => ({ label: policy, colour: seriesColour(colour), dashed: colour % 2 === 1, values })),
    formatX: UNITS[xUnit].format,
    xSteps: UNITS[xUnit].steps,
    formatY: UNITS[yUnit].format,
    ySteps: UNITS[yUnit].steps,
    stepped: xUnit === "date" || xUnit === "duration",
    points: xUnit === "nodes",
    utc: true,
    height: 200,
  });
  heading.remove();
  explanation.append(describeEqualLines(series));
  figure.firstElementChild?.after(explanation);
}

/**
 * Only the screen hides the rows; print has them all.
 * @param {HTMLTableElement} table
 */
function foldLongTable(table) {
  const rows = [...table.querySelectorAll("tbody tr")];
  if (rows.length <= 2 * ROWS_BEFORE_FOLD) return;
  for (const row of rows.slice(ROWS_BEFORE_FOLD)) row.classList.add("overflow");
  const toggle = () => {
    const folded = table.classList.toggle("folded");
    button.textContent = folded ? `Show all ${formatCount(rows.length, "row")}` : "Show fewer rows";
  };
  const button = el("button", { type: "button", class: "unfold", onclick: toggle });
  table.after(button);
  toggle();
}

function openDetailsInPrint() {
  /** @type {Element[]} */
  let closed = [];
  window.addEventListener("beforeprint", () => {
    closed = [...document.querySelectorAll("details:not([open])")];
    for (const details of closed) details.toggleAttribute("open", true);
  });
  window.addEventListener("afterprint", () => {
    for (const details of closed) details.toggleAttribute("open", false);
  });
}

for (const swatch of document.querySelectorAll("i")) swatch.style.borderColor = seriesColour(Number(swatch.dataset.colour));
for (const plot of document.querySelectorAll("div")) if (plot.dataset.chart) drawPlot(plot);
for (const table of document.querySelectorAll("table")) foldLongTable(table);
openDetailsInPrint();
