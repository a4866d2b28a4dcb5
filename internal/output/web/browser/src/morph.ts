// Changes a page in place into a newer rendering of itself. Elements that stay
// are not replaced, so they keep their scroll, focus, selection and typed text.

/** Makes `live` look like `next`, which it takes apart. */
export function morph(live: Element, next: Element): void {
  const focused = document.activeElement;
  update(live, next);
  // Moving a row takes the focus from it.
  if (focused instanceof HTMLElement && focused.isConnected && focused !== document.activeElement) {
    focused.focus({ preventScroll: true });
  }
}

function update(live: Node, next: Node): void {
  if (!(live instanceof Element && next instanceof Element)) {
    if (live.nodeValue !== next.nodeValue) live.nodeValue = next.nodeValue;
    return;
  }
  // An element marked data-own belongs to the script.
  if (live.hasAttribute("data-own") || live.isEqualNode(next)) return;
  updateAttributes(live, next);
  updateChildren(live, next);
}

function updateAttributes(live: Element, next: Element): void {
  for (const name of new Set([...live.getAttributeNames(), ...next.getAttributeNames()])) {
    const value = next.getAttribute(name);
    // Whether a finding is unfolded is the reader's choice.
    if (name === "open" || value === live.getAttribute(name)) continue;
    if (value === null) live.removeAttribute(name);
    else live.setAttribute(name, value);
  }
}

/** Two nodes are the same thing if their identities are equal. */
function identity(node: Node): string {
  return node instanceof Element ? `${node.nodeName} ${node.id} ${node.getAttribute("data-key")}` : node.nodeName;
}

function updateChildren(live: Element, next: Element): void {
  const spare = new Map<string, ChildNode[]>();
  for (const child of [...live.childNodes].reverse()) {
    const alike = spare.get(identity(child)) ?? [];
    alike.push(child);
    spare.set(identity(child), alike);
  }
  const children = [...next.childNodes].map((wanted) => {
    const kept = spare.get(identity(wanted))?.pop();
    if (kept) update(kept, wanted);
    return kept ?? wanted;
  });
  for (const gone of [...spare.values()].flat()) gone.remove();

  let place = live.firstChild;
  for (const child of children) {
    if (child === place) place = child.nextSibling;
    else live.insertBefore(child, place);
  }
}
