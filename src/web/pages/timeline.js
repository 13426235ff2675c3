// What takes each rack, from now on.
import { el } from "../../pages/dom.js";
import { formatCount, formatTime } from "../../pages/format.js";
import { param } from "./address.js";
import { ask } from "./api.js";
import { clockTime, emptyNote, jobLink, mapLink, noMatch, pager, secondsOf, tabs } from "./parts.js";

// The hours that are shown ahead, and those between two ticks.
const SPANS = [
  { hours: 6, step: 1, name: "6 hours" },
  { hours: 24, step: 4, name: "1 day" },
  { hours: 168, step: 24, name: "7 days" },
  { hours: 720, step: 120, name: "30 days" },
];

/** @typedef {{now: string, from: number, to: number, step: number}} Axis In seconds. */

/**
 * From 0 to 100.
 * @param {Axis} axis
 * @param {number} time
 */
const percentAlong = ({ from, to }, time) => Math.min(Math.max((100 * (time - from)) / (to - from), 0), 100);

/**
 * On whole hours or days of the reader's time zone.
 * @param {Axis} axis
 */
function ticksOf({ from, to, step }) {
  const offset = new Date(from * 1000).getTimezoneOffset() * 60;
  const ticks = [];
  for (let tick = Math.ceil((from - offset) / step) * step + offset; tick < to; tick += step) ticks.push(tick);
  return ticks;
}

/** @param {Axis} axis */
function axisRow(axis) {
  const labels = ticksOf(axis).map((tick) => {
    const hour = formatTime(tick).slice(11);
    const day = new Date((tick + 7200) * 1000).toLocaleDateString("en-GB", { day: "numeric", month: "short" });
    const left = percentAlong(axis, tick);
    return left > 4 && left < 96 && el("span", { style: `left: ${left.toFixed(2)}%` }, axis.step >= 86400 || hour === "00:00" ? day : hour);
  });
  return el("div", { class: "span axis", "aria-hidden": "true" }, el("div", { class: "track" }, el("b", {}, "now"), labels));
}

/**
 * @param {TimelineRow} row
 * @param {string} now
 */
function describeTimes({ kind, note, times, problem }, now) {
  const [{ start, end }] = times;
  const until = end ? `until ${clockTime(end, now)}` : "with no end";
  if (kind === "running") {
    const unknown = note === "overdue" ? "past its declared end" : "end unknown";
    return end ? `${until}, ${{ declared: "as declared", learnt: "going by earlier runs" }[note] ?? note}` : unknown;
  }
  const from = start > now ? `from ${clockTime(start, now)} ` : "";
  if (kind === "hold") return `${note} hold, ${from}${until} at most`;
  return `${kind} ${from}${until}${times.length > 1 ? ", and repeats" : ""}${note === "pending" ? `; not booked: ${problem ?? "it has no place yet"}` : ""}`;
}

/**
 * @param {TimelineRow} row
 * @param {Axis} axis
 */
function spanRow(row, axis) {
  const bars = row.times.map(({ start, end }) => {
    const [left, right] = [percentAlong(axis, secondsOf(start)), end ? percentAlong(axis, secondsOf(end)) : 100];
    const classes = [row.kind, !end && "open", row.note === "learnt" && "learnt", row.note === "pending" && "pending"];
    return left < 100 && el("i", { class: classes.filter(Boolean).join(" "), style: `left: ${left.toFixed(2)}%; width: ${(right - left).toFixed(2)}%` });
  });
  const size = row.nodes === 0 ? "no node yet" : `${formatCount(row.gpus, "GPU")} on ${row.node ?? formatCount(row.nodes, "node")}`;
  return el(
    "li",
    { class: "span", "data-key": `${row.kind} ${row.title}` },
    el("div", {}, jobLink(row.title), " ", el("span", { class: "faint" }, size)),
    el("div", { class: "track" }, bars, bars.every((bar) => !bar) && el("span", { class: "later faint" }, "later →")),
    el("div", { class: row.note === "pending" || row.note === "overdue" ? "warn" : "faint" }, describeTimes(row, axis.now)),
  );
}

/**
 * @param {TimelineAnswer} answer
 * @param {Axis} axis
 */
function timelineOf({ rows }, axis) {
  const racks = [...new Set(rows.map((row) => row.rack))].map((rack) =>
    el(
      "section",
      { "data-key": rack },
      el("h2", {}, rack ? mapLink(rack) : "No rack"),
      el("ul", {}, rows.filter((row) => row.rack === rack).map((row) => spanRow(row, axis))),
    ),
  );
  const rules = [secondsOf(axis.now), ...ticksOf(axis)].map((time, i) => {
    const at = `${percentAlong(axis, time).toFixed(2)}%`;
    return `linear-gradient(90deg, transparent ${at}, var(--${i === 0 ? "faint" : "rule"}) 0 calc(${at} + 1px), transparent 0)`;
  });
  return el("div", { class: "timeline", style: `--now: ${percentAlong(axis, secondsOf(axis.now))}%; --rules: ${rules.join(", ")}` }, axisRow(axis), racks);
}

/** @returns {Promise<Scene>} */
export async function loadTimeline() {
  const filter = param("filter");
  /** @type {TimelineAnswer} */
  const answer = await ask("timeline", { filter, page: param("page") });
  const { hours, step } = SPANS.find((span) => String(span.hours) === param("hours")) ?? SPANS[1];
  const now = secondsOf(answer.time);
  const axis = { now: answer.time, from: now - 450 * hours, to: now + 3600 * hours, step: 3600 * step };
  const kinds = { running: answer.dryRun ? "would run" : "running", "running open": "end unknown", hold: "hold", reservation: "reservation", maintenance: "maintenance" };
  const legend = el("ul", { class: "legend bars" }, Object.entries(kinds).map(([kind, name]) => el("li", {}, el("i", { class: kind }), name)));
  const spans = tabs("Time ahead", "hours", SPANS.map((span) => [String(span.hours), span.name]), String(hours));
  const none = filter.trim() ? noMatch("job, hold or reservation") : emptyNote("Nothing runs, and nothing is held or reserved.");
  const heading = el("div", { class: "heading" }, el("h1", {}, "Timeline"), legend, spans);
  const body = el("section", { class: "card", "data-key": "timeline" }, heading, answer.matches > 0 ? timelineOf(answer, axis) : none, pager(answer));
  return { title: "Timeline", time: answer.time, above: [body] };
}
