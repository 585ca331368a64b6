// Building elements. Text is only ever appended as text: nothing in the page parses HTML.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * `el("a.row", { href }, "text")`. An attribute named `on…` is a listener.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K | `${K}.${string}`} selector
 * @param {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} [attributes]
 * @param {...Child} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(/** @type {K} */ (tag));
  if (classes.length) element.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, String(value));
  }
  element.append(...present(children));
  return element;
}

/** @param {Child[]} children */
function present(children) {
  return /** @type {(Node | string)[]} */ (children.filter(Boolean));
}

/**
 * Replaces the children, unless they are the same already. A link that has the focus keeps it.
 * @param {Element} parent
 * @param {...Child} children
 */
export function fill(parent, ...children) {
  const wanted = present(children).flatMap((child) => {
    if (typeof child === "string") return new Text(child);
    return child instanceof DocumentFragment ? [...child.childNodes] : child;
  });
  const now = parent.childNodes;
  if (now.length === wanted.length && wanted.every((node, at) => node.isEqualNode(now[at]))) return;
  const focused = parent.contains(document.activeElement) ? document.activeElement : null;
  const href = focused?.getAttribute("href");
  parent.replaceChildren(...wanted);
  if (href) [...parent.querySelectorAll("a")].find((a) => a.getAttribute("href") === href)?.focus();
}

/**
 * Keeps one element for each item, in order. One that stays is not moved, so it keeps the focus.
 * @template T
 * @param {Element} parent
 * @param {(item: T) => string} keyOf
 * @param {(item: T, signal: AbortSignal) => HTMLElement} build
 * @param {AbortSignal} signal
 * @returns {(items: T[]) => HTMLElement[]}
 */
export function keyedList(parent, keyOf, build, signal) {
  /** @type {Map<string, { element: HTMLElement, life: AbortController }>} */
  const shown = new Map();
  signal.addEventListener("abort", () => {
    for (const { life } of shown.values()) life.abort();
  });
  return (items) => {
    const keys = new Set(items.map(keyOf));
    for (const [key, { element, life }] of shown) {
      if (keys.has(key)) continue;
      life.abort();
      element.remove();
      shown.delete(key);
    }
    return items.map((item, index) => {
      let entry = shown.get(keyOf(item));
      if (!entry) {
        const life = new AbortController();
        entry = { element: build(item, life.signal), life };
        shown.set(keyOf(item), entry);
      }
      const there = parent.children[index];
      if (there !== entry.element) parent.insertBefore(entry.element, there ?? null);
      return entry.element;
    });
  };
}

/**
 * Gives a function that ends the signal which it gave last, and gives a new one.
 * @param {AbortSignal} outer
 */
export function successive(outer) {
  let current = new AbortController();
  outer.addEventListener("abort", () => current.abort());
  return () => {
    current.abort();
    current = new AbortController();
    if (outer.aborted) current.abort();
    return current.signal;
  };
}

/**
 * A link that leaves the console. The server sends only http and https addresses.
 * @param {string} href
 * @param {...Child} children
 */
export function webLink(href, ...children) {
  const attributes = { href, title: href, target: "_blank", rel: "noopener noreferrer" };
  return el("a", /^https?:\/\//.test(href) ? attributes : {}, ...children);
}

/**
 * Draws the server's trees of Markdown, code and diffs.
 * @param {import("./types").Tree[]} trees
 */
export function draw(trees) {
  const fragment = document.createDocumentFragment();
  for (const tree of trees) fragment.append(drawOne(tree));
  return fragment;
}

/**
 * @param {import("./types").Tree} tree
 * @returns {Node | string}
 */
function drawOne(tree) {
  if (typeof tree === "string") return tree;
  if ("href" in tree) return webLink(tree.href, draw(tree.children));
  if ("start" in tree) return el("ol", { start: tree.start }, draw(tree.children));
  const [selector, children] = tree;
  // What may scroll sideways must be within reach of the keyboard.
  const tabindex = selector === "table" || selector === "pre.code" ? 0 : null;
  return el(/** @type {"div"} */ (selector), { tabindex }, draw(children));
}
