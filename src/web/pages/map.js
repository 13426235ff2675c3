// The map of GPUs: a block for each rack, a row for each node, a square for each GPU. The canvas is only as large as
// its window, and only the blocks in view are drawn, so scrolling costs the same in a cluster of any size.

import { colourJobs } from "./colours.js";

const GPUS_PER_ROW = 8;
const ROWS_PER_BLOCK = 16;
const LABEL_HEIGHT = 18;
const SMALLEST_LABELLED = 6;

/** @typedef {{node: GpuNode, first: number}} Row  Up to GPUS_PER_ROW GPUs of a node, from index `first`. */
/** @typedef {import("./filter.js").Filter} Filter */
/** @typedef {{label: string, rows: Row[]}} Block */
/** @typedef {{node: GpuNode, index: number}} Spot */

/** @param {GpuNode[]} nodes */
function blocksOf(nodes) {
  const { compare } = new Intl.Collator("en", { numeric: true });
  const sorted = [...nodes].sort((a, b) => compare(a.domain ?? "", b.domain ?? "") || compare(a.name, b.name));
  /** @type {Block[]} */
  const blocks = [];
  for (const node of sorted) {
    const label = node.domain ?? "";
    for (let first = 0; first < node.gpus.length; first += GPUS_PER_ROW) {
      const last = blocks.at(-1);
      if (last?.label === label && last.rows.length < ROWS_PER_BLOCK) last.rows.push({ node, first });
      else blocks.push({ label, rows: [{ node, first }] });
    }
  }
  return blocks;
}

/** @param {Block} block */
function jobsIn({ rows }) {
  const holders = rows.flatMap(({ node, first }) => node.gpus.slice(first, first + GPUS_PER_ROW)).flatMap((gpu) => gpu.holders);
  return [...new Set(holders.filter((holder) => holder.pod).map((holder) => holder.job))];
}

/**
 * @param {GpuNode} node
 * @param {Gpu} gpu
 * @param {Filter | undefined} filter
 */
function matches(node, gpu, filter) {
  if (!filter) return true;
  const holders = gpu.holders.flatMap((holder) => [holder.job, holder.pod, holder.hold && "held"]);
  const cordoned = (gpu.cordoned || node.cordoned) && "cordoned";
  return filter([node.name, node.domain, gpu.uuid, gpu.health, cordoned, ...holders]);
}

export class GpuMap {
  /** @type {Block[]} */
  #blocks = [];
  #rows = 1;
  /** @type {Filter | undefined} */
  #filter;
  /** @type {Map<string, string>} */
  #jobColours = new Map();
  /** @type {number | undefined} The size of a square, once the user has chosen one. */
  #chosenSize;
  #frame;
  #canvas;

  /** @param {HTMLElement} frame Scrolls, and holds a sizer that holds the canvas. */
  constructor(frame) {
    this.#frame = frame;
    this.#canvas = /** @type {HTMLCanvasElement} */ (frame.querySelector("canvas"));
    frame.addEventListener("scroll", () => this.#draw());
    window.addEventListener("resize", () => this.#draw());
  }

  /**
   * Leaves out the blocks where nothing matches the filter, and dims the other GPUs that do not.
   * @param {GpuNode[]} nodes
   * @param {Filter | undefined} filter
   */
  show(nodes, filter) {
    /** @param {Row} row */
    const wanted = ({ node }) => node.gpus.some((gpu) => matches(node, gpu, filter));
    const blocks = blocksOf(nodes);
    this.#jobColours = colourJobs(blocks.map(jobsIn), this.#jobColours);
    this.#blocks = blocks.filter((block) => block.rows.some(wanted));
    this.#rows = this.#blocks.reduce((most, block) => Math.max(most, block.rows.length), 1);
    this.#filter = filter;
    this.#draw();
  }

  /** Until one is chosen: the largest at which all fits, but no smaller than can be pointed at. */
  get size() {
    let size = 20;
    while (size > 3 && this.#layout(size).height > this.#tallest()) --size;
    return this.#chosenSize ?? size;
  }

  set size(size) {
    this.#chosenSize = size;
    this.#draw();
  }

  /**
   * @param {MouseEvent} event
   * @returns {Spot | undefined}
   */
  spotAt(event) {
    const { size, columns, stepX, stepY, label } = this.#layout(this.size);
    const [x, y] = [event.offsetX, event.offsetY + this.#frame.scrollTop];
    if (event.target !== this.#canvas || x >= columns * stepX) return undefined;
    const block = this.#blocks[Math.floor(y / stepY) * columns + Math.floor(x / stepX)];
    const row = block?.rows[Math.floor(((y % stepY) - label) / size)];
    const column = Math.floor((x % stepX) / size);
    if (!row || column >= GPUS_PER_ROW || row.first + column >= row.node.gpus.length) return undefined;
    return { node: row.node, index: row.first + column };
  }

  #tallest() {
    return Math.round(window.innerHeight * 0.6);
  }

  /** @param {number} size */
  #layout(size) {
    const label = size >= SMALLEST_LABELLED ? LABEL_HEIGHT : 0;
    const stepX = (GPUS_PER_ROW + 1) * size;
    const stepY = label + this.#rows * size + Math.min(size, 8);
    const columns = Math.max(1, Math.floor((this.#frame.clientWidth + size) / stepX));
    return { size, label, stepX, stepY, columns, height: Math.ceil(this.#blocks.length / columns) * stepY };
  }

  #draw() {
    const { size, label, stepX, stepY, columns, height } = this.#layout(this.size);
    const shown = Math.min(height, this.#tallest());
    const pen = this.#clear(shown, height);
    const style = window.getComputedStyle(this.#frame);
    const names = ["free", "held", "suspect", "quarantined", "cordoned", "faint"];
    const colours = Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
    const top = this.#frame.scrollTop;
    const end = Math.min(this.#blocks.length, Math.ceil((top + shown) / stepY) * columns);
    let drawn = 0;
    for (let i = Math.floor(top / stepY) * columns; i < end; ++i) {
      const [x, y] = [(i % columns) * stepX, Math.floor(i / columns) * stepY - top];
      const block = this.#blocks[i];
      pen.globalAlpha = 1;
      pen.fillStyle = colours.faint;
      if (label) pen.fillText(shorten(pen, block.label, GPUS_PER_ROW * size), x, y + label - 5);
      block.rows.forEach(({ node, first }, row) => {
        node.gpus.slice(first, first + GPUS_PER_ROW).forEach((gpu, column) => {
          pen.globalAlpha = matches(node, gpu, this.#filter) ? 1 : 0.15;
          const square = { x: x + column * size, y: y + label + row * size, side: size > 3 ? size - 1 : size };
          drawGpu(pen, colours, this.#jobColours, square, gpu, Boolean(gpu.cordoned || node.cordoned));
          ++drawn;
        });
      });
    }
    this.#canvas.setAttribute("aria-label", `A map with ${drawn} GPUs in view`);
  }

  /**
   * @param {number} shown
   * @param {number} height
   */
  #clear(shown, height) {
    const canvas = this.#canvas;
    this.#frame.style.height = `${shown}px`;
    /** @type {HTMLElement} */ (canvas.parentElement).style.height = `${height}px`;
    const [width, ratio] = [this.#frame.clientWidth, window.devicePixelRatio];
    Object.assign(canvas, { width: width * ratio, height: shown * ratio });
    Object.assign(canvas.style, { width: `${width}px`, height: `${shown}px` });
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    pen.scale(ratio, ratio);
    pen.font = "11px system-ui, sans-serif";
    return pen;
  }
}

/**
 * Keeps the end, where the names of racks differ.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} text
 * @param {number} width
 */
function shorten(pen, text, width) {
  let short = text;
  for (let cut = 1; cut < text.length && pen.measureText(short).width > width; ++cut) short = `…${text.slice(cut)}`;
  return short;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Record<string, string>} colours
 * @param {Map<string, string>} jobColours
 * @param {{x: number, y: number, side: number}} square
 * @param {Gpu} gpu
 * @param {boolean} cordoned
 */
function drawGpu(pen, colours, jobColours, { x, y, side }, gpu, cordoned) {
  const fault = gpu.health === "Quarantined" ? colours.quarantined : cordoned ? colours.cordoned : undefined;
  pen.fillStyle = fault ?? colours.free;
  pen.fillRect(x, y, side, side);
  const pods = gpu.holders.filter((holder) => holder.pod);
  const whole = Math.max(1, pods.reduce((sum, holder) => sum + holder.share, 0));
  let left = x;
  for (const holder of pods) {
    pen.fillStyle = jobColours.get(holder.job) ?? colours.faint;
    pen.fillRect(left, y, (side * holder.share) / whole, fault ? side / 3 : side);
    left += (side * holder.share) / whole;
  }
  if (gpu.health === "Suspect") {
    pen.fillStyle = colours.suspect;
    pen.fillRect(x, y + side * 0.65, side, side * 0.35);
  }
  if (pods.length === gpu.holders.length) return;
  pen.fillStyle = colours.held;
  pen.beginPath();
  pen.moveTo(x, y);
  pen.lineTo(x + side * 0.66, y);
  pen.lineTo(x, y + side * 0.66);
  pen.fill();
}
