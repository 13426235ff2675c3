// The map of GPUs: a block for each rack, a row for each node, a square for each GPU. The canvas is only as large as
// its window, and only the blocks in view are drawn, so scrolling costs the same in a cluster of any size.
import { themeColour } from "../../pages/palette.js";
import { colourJobs } from "./colours.js";

const GPUS_PER_ROW = 8;
const ROWS_PER_BLOCK = 16;
const LABEL_HEIGHT = 20;
const SMALLEST_LABELLED = 6;
const MARGIN = 2; // For the outline of the chosen square.

/** @typedef {{node: string, first: number, squares: Run[]}} Row  Up to GPUS_PER_ROW GPUs of a node, from index `first`. */
/** @typedef {{label: string, rows: Row[]}} Block */
/** @typedef {{node: string, index: number}} Spot */
/** @typedef {{x: number, y: number, side: number}} Square */

/** @param {Rack[]} racks */
function blocksOf(racks) {
  /** @type {Block[]} */
  const blocks = [];
  for (const { name, nodes } of racks) {
    const rows = nodes.flatMap((node) => {
      const squares = node.runs.flatMap((run) => Array(run.count).fill(run));
      return inChunks(squares, GPUS_PER_ROW).map((chunk, i) => ({ node: node.name, first: i * GPUS_PER_ROW, squares: chunk }));
    });
    for (const chunk of inChunks(rows, ROWS_PER_BLOCK)) blocks.push({ label: name || "No rack", rows: chunk });
  }
  return blocks;
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {number} size
 */
function inChunks(items, size) {
  const chunks = [];
  for (let first = 0; first < items.length; first += size) chunks.push(items.slice(first, first + size));
  return chunks;
}

export class GpuMap {
  /** @type {Block[]} */
  #blocks = [];
  #rows = 1;
  /** @type {string[]} */
  #jobs = [];
  /** @type {Map<string, string>} */
  #jobColours = new Map();
  /** @type {number | undefined} The size of a square, once the user has chosen one. */
  #chosenSize;
  /** @type {Spot | undefined} */
  #chosen;
  #frame;
  #canvas;

  /** @param {HTMLElement} frame Scrolls, and holds a sizer that holds the canvas. */
  constructor(frame) {
    this.#frame = frame;
    this.#canvas = /** @type {HTMLCanvasElement} */ (frame.querySelector("canvas"));
    frame.addEventListener("scroll", () => this.#draw());
    window.addEventListener("resize", () => this.#draw());
    window.matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#draw());
  }

  /** @param {ClusterAnswer} cluster */
  show({ racks, jobs }) {
    /** @param {Block} block */
    const jobsIn = ({ rows }) => {
      const found = new Set();
      for (const { squares } of rows) for (const { uses = [] } of squares) for (const [job] of uses) found.add(jobs[job]);
      return [...found];
    };
    this.#blocks = blocksOf(racks);
    this.#jobs = jobs;
    this.#jobColours = colourJobs(this.#blocks.map(jobsIn), this.#jobColours);
    this.#rows = this.#blocks.reduce((most, block) => Math.max(most, block.rows.length), 1);
    this.#draw();
  }

  /** Until one is chosen: the largest at which all fits, but no smaller than can be pointed at. */
  get size() {
    let size = 22;
    while (size > 3 && this.#layout(size).height > this.#tallest()) --size;
    return this.#chosenSize ?? size;
  }

  /** @param {number | undefined} size */
  resize(size) {
    if (size === this.#chosenSize) return;
    this.#chosenSize = size;
    this.#draw();
  }

  /**
   * Outlines a GPU, and scrolls to it if it is not the one that was chosen already.
   * @param {Spot | undefined} spot
   */
  choose(spot) {
    if (spot?.node === this.#chosen?.node && spot?.index === this.#chosen?.index) return;
    this.#chosen = spot;
    const square = this.#chosenSquare();
    const frame = this.#frame;
    if (square) frame.scrollTop = Math.min(square.y - LABEL_HEIGHT, Math.max(frame.scrollTop, square.y + square.side + MARGIN - frame.clientHeight));
    this.#draw();
  }

  /**
   * @param {MouseEvent} event
   * @returns {Spot | undefined}
   */
  spotAt(event) {
    const { size, columns, stepX, stepY, label } = this.#layout(this.size);
    const [x, y] = [event.offsetX - MARGIN, event.offsetY + this.#frame.scrollTop];
    if (event.target !== this.#canvas || x < 0 || x >= columns * stepX) return undefined;
    const block = this.#blocks[Math.floor(y / stepY) * columns + Math.floor(x / stepX)];
    const row = block?.rows[Math.floor(((y % stepY) - label) / size)];
    const column = Math.floor((x % stepX) / size);
    return row?.squares[column] && { node: row.node, index: row.first + column };
  }

  /**
   * Where a key leads from the chosen GPU. Left and right go on into the next block, and so do up and down.
   * @param {string} key
   * @returns {Spot | undefined}
   */
  spotAfter(key) {
    const blocks = this.#blocks;
    const from = this.#placeOfChosen();
    let { block, row, column } = from ?? { block: 0, row: 0, column: 0 };
    if (!blocks.length || !/^(Arrow\w+|Home|End)$/.test(key)) return undefined;
    const last = blocks.length - 1;
    if (key === "End") [block, row, column] = [last, Infinity, Infinity];
    else if (key === "Home" || !from) [block, row, column] = [0, 0, 0];
    else if (key === "ArrowRight") [block, column] = column + 1 < blocks[block].rows[row].squares.length || block === last ? [block, column + 1] : [block + 1, 0];
    else if (key === "ArrowLeft") [block, column] = column > 0 || block === 0 ? [block, Math.max(0, column - 1)] : [block - 1, Infinity];
    else if (key === "ArrowDown") [block, row] = row + 1 < blocks[block].rows.length || block === last ? [block, row + 1] : [block + 1, 0];
    else [block, row] = row > 0 || block === 0 ? [block, Math.max(0, row - 1)] : [block - 1, Infinity];
    const { rows } = blocks[block];
    const { node, first, squares } = rows[Math.min(row, rows.length - 1)];
    return { node, index: first + Math.min(column, squares.length - 1) };
  }

  /** The first job that has the chosen GPU. */
  get chosenJob() {
    const place = this.#placeOfChosen();
    const use = place && this.#blocks[place.block].rows[place.row].squares[place.column].uses?.[0];
    return use && this.#jobs[use[0]];
  }

  #placeOfChosen() {
    const { node, index = 0 } = this.#chosen ?? {};
    for (const [block, { rows }] of node ? this.#blocks.entries() : []) {
      const row = rows.findIndex((each) => each.node === node && each.squares[index - each.first]);
      if (row >= 0) return { block, row, column: index - rows[row].first };
    }
    return undefined;
  }

  #chosenSquare() {
    const place = this.#placeOfChosen();
    const { size, label, stepX, stepY, columns } = this.#layout(this.size);
    if (!place) return undefined;
    const [x, y] = [(place.block % columns) * stepX, Math.floor(place.block / columns) * stepY];
    return { x: MARGIN + x + place.column * size, y: y + label + place.row * size, side: size - 1 };
  }

  #tallest() {
    return Math.round(window.innerHeight * 0.6);
  }

  /** @param {number} size */
  #layout(size) {
    const label = size >= SMALLEST_LABELLED ? LABEL_HEIGHT : MARGIN;
    const stepX = (GPUS_PER_ROW + 1) * size;
    const stepY = label + this.#rows * size + Math.min(size, 8);
    const columns = Math.max(1, Math.floor((this.#frame.clientWidth - 2 * MARGIN + size) / stepX));
    return { size, label, stepX, stepY, columns, height: Math.ceil(this.#blocks.length / columns) * stepY };
  }

  #draw() {
    const { size, label, stepX, stepY, columns, height } = this.#layout(this.size);
    const shown = Math.min(height, this.#tallest());
    const pen = this.#clear(shown, height);
    const names = ["free", "ink", "suspect", "quarantined", "cordoned", "unavailable", "faint", "card"];
    const colours = Object.fromEntries(names.map((name) => [name, themeColour(name)]));
    const jobColours = this.#jobs.map((job) => this.#jobColours.get(job) ?? colours.faint);
    const top = this.#frame.scrollTop;
    const end = Math.min(this.#blocks.length, Math.ceil((top + shown) / stepY) * columns);
    let drawn = 0;
    for (let i = Math.floor(top / stepY) * columns; i < end; ++i) {
      const [x, y] = [MARGIN + (i % columns) * stepX, Math.floor(i / columns) * stepY - top];
      const block = this.#blocks[i];
      pen.globalAlpha = 1;
      pen.fillStyle = colours.faint;
      if (label === LABEL_HEIGHT) pen.fillText(shorten(pen, block.label, GPUS_PER_ROW * size), x, y + label - 6);
      block.rows.forEach(({ squares }, row) => {
        squares.forEach((gpu, column) => {
          pen.globalAlpha = gpu.dim ? 0.15 : 1;
          drawGpu(pen, colours, jobColours, { x: x + column * size, y: y + label + row * size, side: size > 3 ? size - 1 : size }, gpu);
          ++drawn;
        });
      });
    }
    const chosen = this.#chosenSquare();
    if (chosen) {
      Object.assign(pen, { globalAlpha: 1, strokeStyle: colours.ink, lineWidth: 2 });
      pen.strokeRect(chosen.x - 1, chosen.y - top - 1, chosen.side + 2, chosen.side + 2);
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
    pen.font = "12px system-ui, sans-serif";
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
 * @param {string[]} jobColours
 * @param {Square} square
 * @param {Run} gpu
 */
function drawGpu(pen, colours, jobColours, { x, y, side }, { service, suspect, held, uses = [] }) {
  pen.fillStyle = colours[service ?? "free"];
  pen.fillRect(x, y, side, side);
  if (service === "unavailable" && side > 4) {
    Object.assign(pen, { strokeStyle: colours.card, lineWidth: 1.5 });
    pen.stroke(new Path2D(`M${x} ${y + side} l${side} ${-side}`));
  }
  const whole = Math.max(1000, uses.reduce((sum, [, milli]) => sum + milli, 0));
  let left = x;
  for (const [job, milli] of uses) {
    pen.fillStyle = jobColours[job];
    pen.fillRect(left, y, (side * milli) / whole, service ? side / 3 : side);
    left += (side * milli) / whole;
  }
  if (suspect) {
    pen.fillStyle = colours.suspect;
    pen.fillRect(x, y + side * 0.65, side, side * 0.35);
  }
  if (!held) return;
  pen.fillStyle = colours.ink;
  pen.beginPath();
  pen.moveTo(x, y);
  pen.lineTo(x + side * 0.6, y);
  pen.lineTo(x, y + side * 0.6);
  pen.fill();
}
