// Numbers and times as people read them. Times are seconds since 1970, and durations are seconds.

/** @type {Map<number, Intl.NumberFormat>} */
const numberFormats = new Map();

/**
 * @param {number} value
 * @param {number} [decimals] At most this many.
 */
export function formatNumber(value, decimals = 2) {
  const format = numberFormats.get(decimals) ?? new Intl.NumberFormat("en-US", { maximumFractionDigits: decimals });
  numberFormats.set(decimals, format);
  return format.format(value);
}

/** @param {number} fraction 0.5 is 50%. */
export const formatPercent = (fraction) => `${formatNumber(100 * fraction, 1)}%`;

/**
 * `1 job`, `2 jobs`.
 * @param {number} count
 * @param {string} noun
 */
export const formatCount = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} bytes */
export function formatBytes(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${formatNumber(bytes / 1024 ** power, 1)} ${units[power]}`;
}

/**
 * The two largest units: `45s`, `3h 20m`, `2d`.
 * @param {number} seconds
 */
export function formatDuration(seconds) {
  const whole = Math.round(Math.abs(seconds));
  const amounts = [Math.floor(whole / 86400), Math.floor(whole / 3600) % 24, Math.floor(whole / 60) % 60, whole % 60];
  const first = amounts.findIndex((amount) => amount > 0);
  if (first < 0) return "0s";
  const parts = [first, first + 1].filter((unit) => amounts[unit]).map((unit) => `${amounts[unit]}${"dhms"[unit]}`);
  return (seconds < 0 ? "-" : "") + parts.join(" ");
}

/**
 * `2026-03-01 14:05`, in the reader's time zone unless `utc` is set.
 * @param {number} time
 * @param {{utc?: boolean, seconds?: boolean}} [options]
 */
export function formatTime(time, { utc = false, seconds = false } = {}) {
  const offset = utc ? 0 : new Date(time * 1000).getTimezoneOffset() * 60;
  return new Date((time - offset) * 1000).toISOString().slice(0, seconds ? 19 : 16).replace("T", " ");
}
