// The address carries the whole view, so that a link shows a colleague the same thing.

/** @typedef {Record<string, string | number | undefined>} Params */

/** @param {string} name */
export const param = (name) => new URLSearchParams(window.location.search).get(name) ?? "";

/**
 * From `?`. Empty values are left out.
 * @param {Params} params
 */
export function queryOf(params) {
  const entries = Object.entries(params).filter(([, value]) => value || value === 0);
  return `?${new URLSearchParams(entries.map(([name, value]) => [name, String(value)]))}`.replaceAll("%2F", "/");
}

/**
 * The present address with some changes.
 * @param {Params} changes
 */
export const addressWith = (changes) => queryOf({ ...Object.fromEntries(new URLSearchParams(window.location.search)), ...changes });

/**
 * For a change too small to go back to, such as a letter typed.
 * @param {Params} changes
 */
export const amendAddress = (changes) => window.history.replaceState(null, "", addressWith(changes));

/** @param {string} name */
export const jobAddress = (name) => queryOf({ job: name });
