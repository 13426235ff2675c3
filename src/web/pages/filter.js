// What the text in the filter box picks out.

/** @typedef {(texts: (string | false | undefined)[]) => boolean} Filter Whether any of the texts is wanted. */

/**
 * Case is ignored. Text in double quotes matches only whole names, so that "job-1" leaves out job-10.
 * @param {string} text
 * @returns {Filter | undefined} Nothing for an empty text.
 */
export function filterFor(text) {
  const quoted = /^"(.+)"$/.exec(text);
  const literal = (quoted?.[1] ?? text).replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const pattern = new RegExp(quoted ? `(?<![\\w.-])${literal}(?![\\w-]|\\.\\w)` : literal, "i");
  return text ? (texts) => texts.some((each) => each && pattern.test(each)) : undefined;
}
