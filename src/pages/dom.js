// Builds elements. Strings become text and never markup, so a name from a cluster or a trace cannot run as code.

/** @typedef {Node | string | number | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => void)>} Attributes */

/**
 * `onclick` and the like add listeners. An attribute or child that is false or undefined is left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {...(Child | Child[])} children
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined || value === false) continue;
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    // The dashboard's content policy refuses the attribute, but not the property.
    else if (name === "style") element.style.cssText = String(value);
    else element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const child of children.flat()) {
    if (child instanceof Node) element.append(child);
    else if (child || child === 0) element.append(String(child));
  }
  return element;
}

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`The page has no #${id}.`);
  return element;
}

/**
 * On a narrow screen each row becomes a card that repeats the headings, so that no column is lost.
 * @template Row
 * @param {{title: string, cell: (row: Row) => Child | Child[], numeric?: boolean}[]} columns
 * @param {Row[]} rows
 * @param {(row: Row) => Attributes} [rowAttributes]
 */
export function dataTable(columns, rows, rowAttributes = () => ({})) {
  const headings = columns.map(({ title, numeric }) => el("th", { scope: "col", class: numeric && "number" }, title));
  /** @param {Row} row */
  const cells = (row) =>
    columns.map(({ title, cell, numeric }) => el("td", { "data-title": title, class: numeric && "number" }, el("div", {}, cell(row))));
  const body = rows.map((row) => el("tr", rowAttributes(row), cells(row)));
  return el("table", { class: "data" }, el("thead", {}, el("tr", {}, headings)), el("tbody", {}, body));
}
