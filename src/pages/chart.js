// A line chart that zooms, shows values and toggles series, by pointer or by keyboard.
import uPlot from "uplot";
import { el } from "./dom.js";
import { formatNumber, formatTime } from "./format.js";
import { seriesColour, themeColour } from "./palette.js";

/**
 * @typedef {object} ChartSeries
 * @property {string} label
 * @property {(number | null)[]} values One for each x. Null leaves a gap.
 * @property {string} [colour]
 * @property {boolean} [dashed]
 *
 * @typedef {object} ChartOptions
 * @property {string} title
 * @property {number[]} x Ascending. Seconds since 1970, unless `formatX` is given.
 * @property {ChartSeries[]} series
 * @property {string} [empty] Shown instead of a chart with no values, to say why.
 * @property {(x: number) => string} [formatX]
 * @property {(y: number) => string} [formatY]
 * @property {number[]} [xSteps] The distances that ticks may have, ascending.
 * @property {number[]} [ySteps]
 * @property {boolean} [stepped] A value lasts until the next.
 * @property {boolean} [points] Marks each value, for a chart that has few.
 * @property {boolean} [utc]
 * @property {number} [height]
 */

const TICK_FONT = "12px system-ui, sans-serif";

// For each distance between ticks: the label, then what is added when the year, month, day or hour changes.
const DATE_TICKS = [
  [28 * 86400, "{MMM}", "\n{YYYY}", null, null, null, null, null, 1],
  [86400, "{D} {MMM}", "\n{YYYY}", null, null, null, null, null, 1],
  [60, "{HH}:{mm}", "\n{D} {MMM} {YYYY}", null, "\n{D} {MMM}", null, null, null, 1],
  [0.001, "{HH}:{mm}:{ss}", "\n{D} {MMM} {YYYY}", null, "\n{D} {MMM}", null, null, null, 1],
];

/**
 * @param {ChartOptions} options
 * @returns {uPlot.Axis[]}
 */
function chartAxes({ formatX, formatY = formatNumber, xSteps, ySteps }) {
  const rule = { stroke: () => themeColour("rule"), width: 1 };
  const common = { stroke: () => themeColour("faint"), font: TICK_FONT, grid: rule, ticks: rule };
  return [
    { ...common, space: 70, values: formatX ? (_, ticks) => ticks.map((x) => formatX(x)) : DATE_TICKS, ...(xSteps && { incrs: xSteps }) },
    {
      ...common,
      values: (_, ticks) => ticks.map((y) => formatY(y)),
      size: (_, labels) => 22 + 7 * Math.max(2, ...(labels ?? []).map((label) => label.length)),
      ...(ySteps && { incrs: ySteps }),
    },
  ];
}

/**
 * Narrows the x axis by `factor` around the cursor, or else the middle. A factor of Infinity shows everything.
 * @param {uPlot} plot
 * @param {number} factor
 */
function zoomChart(plot, factor) {
  const [xs] = plot.data;
  const [first, last] = [xs[0], xs[xs.length - 1]];
  const { min = first, max = last } = plot.scales.x;
  const span = Math.min(last - first, (max - min) * factor);
  const middle = xs[plot.cursor.idx ?? -1] ?? (min + max) / 2;
  const from = Math.max(first, Math.min(middle - span / 2, last - span));
  if (span > 0) plot.setScale("x", { min: from, max: from + span });
}

/**
 * Moves the cursor to a neighbouring point, and the axis with it if that is out of view.
 * @param {uPlot} plot
 * @param {number} direction
 */
function stepChartCursor(plot, direction) {
  const [xs] = plot.data;
  const { min = 0, max = 0 } = plot.scales.x;
  const [left, right] = [plot.valToIdx(min), plot.valToIdx(max)];
  const stride = Math.max(1, Math.round((right - left) / 50));
  const at = plot.cursor.idx ?? null;
  const index = at === null ? (direction > 0 ? left : right) : at + direction * stride;
  const x = xs[Math.max(0, Math.min(index, xs.length - 1))];
  const shift = Math.min(0, x - min) + Math.max(0, x - max);
  if (shift) plot.batch(() => plot.setScale("x", { min: min + shift, max: max + shift }));
  plot.setCursor({ left: plot.valToPos(x, "x"), top: 0 });
}

/**
 * Appends a chart to `parent`, and keeps it as wide as that.
 * @param {HTMLElement} parent
 * @param {ChartOptions} options
 * @returns {{figure: HTMLElement, update: (x: number[], series: ChartSeries[]) => void}} `update` keeps the zoom and
 *     the series that are switched off.
 */
export function timeChart(parent, options) {
  const { title, formatY = formatNumber, height = 220, utc = false } = options;
  const formatX = options.formatX ?? ((x) => formatTime(x, { utc }));
  /** @type {uPlot | undefined} */
  let plot;
  /** @type {HTMLElement[]} */
  let readings = [];
  /** @type {Set<string>} */
  const switchedOff = new Set();
  let labels = "";

  /** @type {Record<string, (plot: uPlot) => void>} */
  const keys = {
    ArrowLeft: (shown) => stepChartCursor(shown, -1),
    ArrowRight: (shown) => stepChartCursor(shown, 1),
    "+": (shown) => zoomChart(shown, 0.5),
    "-": (shown) => zoomChart(shown, 2),
    0: (shown) => zoomChart(shown, Infinity),
  };
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    if (!plot || !keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key](plot);
  };
  const zoomButtons = [["+", "Zoom in"], ["-", "Zoom out"], ["0", "Show all"]].map(([key, name]) =>
    el("button", { type: "button", onclick: () => plot && keys[key](plot) }, name),
  );
  const tools = el("span", { class: "chart-tools" }, zoomButtons);
  const help = `${title}. Arrow keys read values; plus, minus and 0 zoom.`;
  const area = el("div", { class: "chart-area", tabindex: 0, role: "group", "aria-label": help, onkeydown });
  const position = el("span", { class: "chart-position", "aria-live": "polite" });
  const legend = el("div", { class: "chart-legend" });
  const empty = el("p", { class: "empty" }, options.empty ?? "There is nothing to draw.");
  const figure = el("figure", { class: "chart" }, el("figcaption", {}, el("span", {}, title), tools), empty, area, legend);
  parent.append(figure);

  /** @param {uPlot} shown */
  function showReadings(shown) {
    const index = shown.cursor.idx ?? -1;
    position.textContent = index < 0 ? "" : formatX(shown.data[0][index]);
    readings.forEach((reading, i) => {
      const value = shown.data[i + 1][index] ?? null;
      reading.textContent = value === null ? "" : formatY(value);
    });
  }

  /** @param {uPlot} shown */
  function noteZoom(shown) {
    const [xs] = shown.data;
    const { min = 0, max = 0 } = shown.scales.x;
    figure.toggleAttribute("data-zoomed", min > xs[0] || max < xs[xs.length - 1]);
  }

  /**
   * @param {ChartSeries} series
   * @param {number} index
   */
  function legendButton({ label, colour, dashed }, index) {
    const onclick = () => {
      if (!switchedOff.delete(label)) switchedOff.add(label);
      button.setAttribute("aria-pressed", String(!switchedOff.has(label)));
      plot?.setSeries(index + 1, { show: !switchedOff.has(label) });
    };
    const swatch = el("i", { class: dashed && "dashed", style: `border-color: ${colour ?? seriesColour(index)}` });
    const button = el("button", { type: "button", "aria-pressed": String(!switchedOff.has(label)), onclick }, swatch, label, readings[index]);
    return button;
  }

  /**
   * @param {uPlot.AlignedData} data
   * @param {ChartSeries[]} series
   */
  function draw(data, series) {
    readings = series.map(() => el("b"));
    legend.replaceChildren(...series.map(legendButton), position);
    const lines = series.map(({ label, colour, dashed }, index) => ({
      label,
      stroke: colour ?? seriesColour(index),
      width: 2,
      show: !switchedOff.has(label),
      points: { show: options.points || data[0].length < 3 },
      ...(dashed && { dash: [6, 4] }),
      ...(options.stepped && { paths: uPlot.paths.stepped?.({ align: 1 }) }),
    }));
    /** @type {uPlot.Options} */
    const settings = {
      width: area.clientWidth || 600,
      height,
      padding: [null, 32, null, null], // For half of the last tick's label.
      series: [{}, ...lines],
      axes: chartAxes(options),
      scales: { x: { time: !options.formatX }, y: { range: (_, low, high) => [Math.min(0, low), high > 0 ? high * 1.05 : 1] } },
      legend: { show: false },
      cursor: { y: false },
      hooks: { setCursor: [showReadings], setScale: [noteZoom] },
      ...(utc && { tzDate: (time) => uPlot.tzDate(new Date(time * 1000), "Etc/UTC") }),
    };
    return new uPlot(settings, data, area);
  }

  /**
   * @param {number[]} x
   * @param {ChartSeries[]} series
   */
  function update(x, series) {
    const drawn = series.some(({ values }) => values.some((value) => value !== null));
    empty.hidden = drawn;
    area.hidden = legend.hidden = tools.hidden = !drawn;
    /** @type {uPlot.AlignedData} */
    const data = [x, ...series.map(({ values }) => values)];
    const before = labels;
    labels = drawn ? JSON.stringify(series.map(({ label }) => label)) : "";
    const { min = 0, max = 0 } = plot?.scales.x ?? {};
    const zoomed = figure.hasAttribute("data-zoomed");
    if (plot && labels === before) {
      plot.setData(data);
    } else {
      plot?.destroy();
      plot = drawn ? draw(data, series) : undefined;
    }
    if (zoomed) plot?.setScale("x", { min, max });
  }

  const fit = () => area.clientWidth > 0 && plot?.batch(() => plot?.setSize({ width: area.clientWidth, height }));
  new ResizeObserver(fit).observe(area);
  for (const media of ["print", "(prefers-color-scheme: dark)"]) window.matchMedia(media).addEventListener("change", fit);
  update(options.x, options.series);
  return { figure, update };
}
