// Brings the page up to date by changing only what differs, so that selected text and the focus outlast a refresh.
// What is patched must have no listeners of its own. A `data-key` follows a row that moves.

/** @param {Node} node */
const keyOf = (node) => `${node.nodeName} ${node instanceof HTMLElement ? (node.dataset.key ?? "") : ""}`;

/**
 * @param {Node} old
 * @param {Node} fresh
 */
function patchNode(old, fresh) {
  if (!(old instanceof HTMLElement && fresh instanceof HTMLElement)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) === value) continue;
    if (name === "style") old.style.cssText = value;
    else old.setAttribute(name, value);
  }
  patch(old, [...fresh.childNodes]);
}

/**
 * Makes the children of `parent` like `children`.
 * @param {HTMLElement} parent
 * @param {(Node | false | undefined)[]} children
 */
export function patch(parent, children) {
  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const old of parent.childNodes) spare.set(keyOf(old), [...(spare.get(keyOf(old)) ?? []), old]);
  const wanted = children.flatMap((fresh) => {
    if (!fresh) return [];
    const old = spare.get(keyOf(fresh))?.shift();
    if (old) patchNode(old, fresh);
    return [old ?? fresh];
  });
  for (const unused of [...spare.values()].flat()) unused.remove();
  // Moving a node drops the selection and the focus in it, so its neighbours are moved instead.
  const selected = window.getSelection()?.anchorNode ?? null;
  /** @param {Node} node */
  const pinned = (node) => node.parentNode === parent && (node.contains(selected) || node.contains(document.activeElement));
  let next = parent.firstChild;
  for (const node of wanted) {
    while (next && next !== node && pinned(node)) {
      const displaced = next;
      next = next.nextSibling;
      displaced.remove();
    }
    if (next === node) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}
