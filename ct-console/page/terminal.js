// A live terminal. The server keeps the screen and sends the rows that change, so this is plain
// text in the page: it scrolls, selects and zooms as any other.

import { el, webLink } from "./dom.js";
import { keyboard } from "./keys.js";
import { send, watch } from "./link.js";
import { Scroller } from "./scroller.js";
import { button, sentence, toast } from "./widgets.js";

/** @typedef {import("./types").Frame} Frame */

const MOST_HISTORY = 5000;
/** Frames wait while the person selects text, but not without end. */
const MOST_HELD = 300;
const LONGEST_PASTE = 200_000;

/**
 * @param {import("./types").TerminalId} id
 * @param {AbortSignal} signal
 * @param {{ compact?: boolean, keys?: boolean }} [options]
 */
export function terminal(id, signal, { compact = false, keys = true } = {}) {
  const [history, screen] = [el("div.history"), el("div.screen-rows")];
  const rows = el("div.terminal-rows", {}, history, screen);
  const area = el(
    "div.terminal-area",
    { tabindex: 0, role: "group", "aria-label": "Terminal output" },
    rows,
  );
  const state = el("p.terminal-state", { role: "status" }, "Connecting…");
  const scroller = new Scroller(area, rows, signal);
  /** @type {Frame[]} */
  const held = [];
  let applicationKeys = false;

  /** @param {Frame} frame */
  function apply(frame) {
    applicationKeys = frame.application_keys;
    element.classList.toggle("alternate", frame.alternate);
    element.style.setProperty("--columns", `${frame.columns}`);
    if (frame.fresh) history.replaceChildren();
    history.append(...frame.history.map(row));
    while (history.childElementCount > MOST_HISTORY) history.firstChild?.remove();
    while (screen.childElementCount > frame.height) screen.lastChild?.remove();
    while (screen.childElementCount < frame.height) screen.append(row([]));
    for (const [index, runs] of frame.rows) screen.children[index].replaceWith(row(runs));
    // Blank rows below the last text would push it out of a small view.
    const lines = /** @type {HTMLElement[]} */ ([...screen.children]);
    const last = lines.findLastIndex((line) => line.firstChild);
    for (const [index, line] of lines.entries()) line.hidden = index > last;
  }

  function catchUp() {
    const isSelecting = hasSelection(rows) && held.length < MOST_HELD;
    if (isSelecting || !held.length) return;
    scroller.keepPlace(() => held.splice(0).forEach(apply), history.children);
  }

  /** @param {Frame | { refused: string }} update */
  function take(update) {
    if ("refused" in update) return toast(update.refused);
    state.textContent = "";
    held.push(update);
    catchUp();
  }

  const watched = new AbortController();
  signal.addEventListener("abort", () => watched.abort());
  const watching = watch(
    { terminal: id },
    take,
    (error) => {
      state.textContent = sentence(error);
      // Its id may come to mean another terminal.
      watched.abort();
    },
    watched.signal,
  );
  const input = keyboard(
    () => applicationKeys,
    (kind, text) => {
      if (new TextEncoder().encode(JSON.stringify(text)).length > LONGEST_PASTE)
        return toast("that is over 200 KB; paste less");
      // Keys are never kept for later: by then another program may have the terminal.
      if (!send(watching, { type: { watch: watching, keys: { [kind]: text } } })) {
        toast("offline, so those keys were not sent");
      }
      scroller.toEnd();
    },
  );
  document.addEventListener("selectionchange", catchUp, { signal });
  area.addEventListener("click", ({ target }) => {
    const isLink = target instanceof Element && target.closest("a");
    if (keys && !isLink && !hasSelection(rows)) input.focus();
  });

  const fit = button("Fit", () =>
    fit.setAttribute("aria-pressed", `${element.classList.toggle("fitted")}`),
  );
  fit.setAttribute("aria-pressed", "false");
  fit.title = "Shrink the text so that no row wraps";
  input.bar.append(fit);
  const element = el(
    "div.terminal",
    { "data-compact": compact },
    area,
    state,
    keys && compact && el("p.terminal-hint", {}, "Tap or click to type"),
    keys && input.field,
    keys && input.bar,
  );
  if (!compact && matchMedia("(pointer: fine)").matches) requestAnimationFrame(input.focus);
  return element;
}

/** @param {HTMLElement} element */
function hasSelection(element) {
  const selection = getSelection();
  return selection?.type === "Range" && element.contains(selection.anchorNode);
}

/** @param {import("./types").Run[]} runs */
function row(runs) {
  const line = el("div", {}, ...runs.map(styled));
  // A rule that is wider than a phone would wrap into several.
  if (/^\s*[─━═╌╭╮╰╯┌┐└┘-]{20,}\s*$/.test(line.textContent)) line.className = "rule";
  return line;
}

/** @param {import("./types").Run} run */
function styled({ text, fg, bg, marks, href }) {
  if (fg === undefined && bg === undefined && !marks && !href) return text;
  const span = href ? webLink(href, text) : el("span", {}, text);
  span.className = ["run", ...(marks ?? [])].join(" ");
  if (fg !== undefined) span.style.setProperty("--fg", colour(fg));
  if (bg !== undefined) span.style.setProperty("--bg", colour(bg));
  return span;
}

/**
 * xterm's 256 colours: sixteen named ones, a cube, and greys.
 * @param {import("./types").Colour} value
 */
function colour(value) {
  if (Array.isArray(value)) return `rgb(${value})`;
  if (value < 16) return `var(--ansi-${value})`;
  const cube = [36, 6, 1].map((place) => Math.floor((value - 16) / place) % 6);
  const levels =
    value < 232 ? cube.map((step) => step && 55 + 40 * step) : cube.fill(8 + 10 * (value - 232));
  return `rgb(${levels})`;
}
