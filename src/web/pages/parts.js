// Pieces that several views use.
import { el } from "../../pages/dom.js";
import { formatDuration, formatNumber, formatTime } from "../../pages/format.js";
import { addressWith, jobAddress, param, queryOf } from "./address.js";

/** @typedef {import("../../pages/dom.js").Child} Child */

/** @param {string} time */
export const secondsOf = (time) => Date.parse(time) / 1000;

/**
 * The hour, with the date unless that is the same as at `now`.
 * @param {string} time
 * @param {string} now
 */
export function clockTime(time, now) {
  const [text, today] = [time, now].map((each) => formatTime(secondsOf(each)));
  if (text.startsWith(today.slice(0, 10))) return text.slice(11);
  const far = Math.abs(secondsOf(time) - secondsOf(now)) > 180 * 86400;
  return far ? text : `${new Date(time).toLocaleDateString("en-GB", { day: "numeric", month: "short" })} ${text.slice(11)}`;
}

/**
 * To the minute once it is more than one, so that it does not change with every refresh.
 * @param {string} from
 * @param {string} to
 */
export function timeBetween(from, to) {
  const seconds = Math.max(0, secondsOf(to) - secondsOf(from));
  return formatDuration(seconds < 60 ? seconds : 60 * Math.round(seconds / 60));
}

/**
 * `14:05, in 2h 10m`.
 * @param {string} time
 * @param {string} now
 */
export const timeAndDistance = (time, now) =>
  `${clockTime(time, now)}, ${time > now ? `in ${timeBetween(now, time)}` : `${timeBetween(time, now)} ago`}`;

/**
 * @param {string} title
 * @param {...(Child | Child[])} children
 */
export const card = (title, ...children) => el("section", { class: "card", "data-key": title }, el("h2", {}, title), ...children);

/** @param {...Child} children */
export const emptyNote = (...children) => el("p", { class: "empty" }, children);

/** @param {string} what Completes `No ... matches`. */
export const noMatch = (what) =>
  emptyNote(`No ${what} matches “${param("filter").trim()}”. `, el("a", { href: addressWith({ filter: "", page: "" }) }, "Clear the filter"));

/**
 * @param {string} text
 * @param {string} [tone] `good`, `warn` or `bad`.
 */
export const badge = (text, tone = "faint") => el("span", { class: `badge ${tone}` }, text);

/** @param {string} title */
export function jobLink(title) {
  const href = title.startsWith("reservation ") ? queryOf({ view: "timeline", filter: `"${title}"` }) : jobAddress(title);
  return el("a", { href }, title);
}

/** @param {string} queue */
export const queueLink = (queue) => el("a", { href: queryOf({ view: "teams", filter: `"${queue}"` }) }, queue);

/** @param {string} name Of a node or a rack. */
export const mapLink = (name) => el("a", { href: queryOf({ filter: `"${name}"` }) }, name);

/**
 * A sentence of the scheduler's, with links on the jobs that it names, and its times on the reader's clock.
 * @param {string} text
 */
export const sentence = (text) =>
  text.split(/(`[^`]+`|\b(?:gang|pod|reservation) [a-z0-9-]+\/[\w.-]*\w|\b\d{4}-[01]\d-[0-3]\dT[0-2]\d:[0-5]\d:[0-5]\dZ)/).map((part, i) => {
    if (i % 2 === 0) return part;
    if (/^\d/.test(part)) return secondsOf(part) ? formatTime(secondsOf(part)) : part;
    return part.startsWith("`") ? el("code", {}, part.slice(1, -1)) : jobLink(part);
  });

/**
 * @param {(Child | Child[])[]} items
 * @param {string} separator
 */
export const joined = (items, separator) => items.filter(Boolean).flatMap((item, i) => [i > 0 && separator, item].flat());

/**
 * Links that each give one parameter a value.
 * @param {string} label
 * @param {string} name
 * @param {[string, string][]} choices Each value, and its text.
 * @param {string} chosen
 */
export function tabs(label, name, choices, chosen) {
  const links = choices.map(([value, text]) =>
    el("a", { href: addressWith({ [name]: value, page: "" }), "aria-current": value === chosen && "true", "data-key": value }, text),
  );
  return el("nav", { class: "tabs", "aria-label": label }, links);
}

/** @param {Paged} list */
export function pager({ page, pages }) {
  /**
   * @param {string} text
   * @param {number} to
   */
  const step = (text, to) =>
    to >= 1 && to <= pages && to !== page ? el("a", { href: addressWith({ page: to }), "data-key": text }, text) : el("span", { class: "faint" }, text);
  const where = el("span", { "data-key": "where" }, `Page ${formatNumber(page)} of ${formatNumber(pages)}`);
  return pages > 1 && el("nav", { class: "pager", "aria-label": "Pages" }, step("First", 1), step("Previous", page - 1), where, step("Next", page + 1), step("Last", pages));
}

/** @param {[string, Child | Child[]][]} pairs Those with no value are left out. */
export const factList = (pairs) =>
  el("dl", { class: "facts" }, pairs.map(([name, value]) => (value || value === 0) && el("div", { "data-key": name }, el("dt", {}, name), el("dd", {}, value))));
