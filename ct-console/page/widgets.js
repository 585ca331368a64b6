// Small parts that several screens use.

import { el } from "./dom.js";

const ICONS = {
  inbox: "M4 13h4l1.5 3h5l1.5-3h4M4 13l2.5-8h11l2.5 8v6H4z",
  sessions: "M4 5h16v11H9l-5 4z",
  terminals: "M3.5 5h17v14h-17zM7.5 10l3 2.5-3 2.5M13 15h3.5",
  history: "M12 3.5a8.5 8.5 0 1 0 0 17 8.5 8.5 0 0 0 0-17M12 7.5V12l3 2",
  settings:
    "M4 7h9m4 0h3M4 17h3m4 0h9M15 5a2 2 0 1 0 0 4 2 2 0 0 0 0-4M9 15a2 2 0 1 0 0 4 2 2 0 0 0 0-4",
  back: "m14.5 5-7 7 7 7",
  next: "m9.5 6 6 6-6 6",
  down: "M12 5v14m-6-6 6 6 6-6",
  send: "M12 19V5m-6 6 6-6 6 6",
  stop: "M7.5 7.5h9v9h-9zM9 9h6v6H9zM10.5 10.5h3v3h-3zM12 12h.01",
  plus: "M12 5v14M5 12h14",
  close: "m6 6 12 12M18 6 6 18",
  check: "m5 12.5 4.5 4.5L19 7.5",
  image: "M4 5h16v14H4zM4 16l5-5 4 4 2.5-2.5L20 17M15.5 9h.01",
  folder: "M3.5 6h6l2 2.5h9V19h-17z",
  alert: "M12 4 3 19.5h18zM12 10v4.5m0 2.5v.01",
};

/** @typedef {keyof typeof ICONS} IconName */

/** @param {IconName} name */
export function icon(name) {
  const namespace = "http://www.w3.org/2000/svg";
  const svg = document.createElementNS(namespace, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("class", "icon");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(namespace, "path")).setAttribute("d", ICONS[name]);
  return svg;
}

/**
 * A button that is greyed out with `aria-disabled` keeps the focus, and does nothing.
 * @param {import("./dom.js").Child} label
 * @param {() => unknown} act
 * @param {"primary" | "danger" | "quiet" | "plain"} [look]
 */
export function button(label, act, look = "plain") {
  const element = el(`button.${look}`, { type: "button" }, label);
  element.addEventListener(
    "click",
    () => element.getAttribute("aria-disabled") === "true" || act(),
  );
  return element;
}

/**
 * @param {IconName} name
 * @param {string} label
 * @param {() => unknown} act
 * @param {"primary" | "quiet" | "plain"} [look]
 */
export function iconButton(name, label, act, look = "quiet") {
  const element = button(icon(name), act, look);
  element.classList.add("round");
  element.title = label;
  element.setAttribute("aria-label", label);
  return element;
}

/**
 * What an empty, loading or failed view shows.
 * @param {IconName} name
 * @param {string} heading
 * @param {...import("./dom.js").Child} advice
 */
export function notice(name, heading, ...advice) {
  return el("div.notice", {}, icon(name), el("h2", {}, heading), el("p", {}, ...advice));
}

export function loading() {
  return el(
    "p.loading",
    { role: "status" },
    el("span", {}, "Loading…"),
    el("span", {}, "This loads once the console is back."),
  );
}

/** @param {unknown} error */
export function failure(error) {
  return notice("alert", "That did not work", sentence(error));
}

/**
 * The server words an error as "cause; next step".
 * @param {unknown} error
 */
export function sentence(error) {
  const text = error instanceof Error ? error.message : String(error);
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}${/[.?!]$/.test(text) ? "" : "."}`;
}

/**
 * @param {string} title
 * @param {HTMLElement} body
 * @param {{ back?: string, tools?: import("./dom.js").Child[] }} [options]
 */
export function listScreen(title, body, { back, tools = [] } = {}) {
  const bar = el("header.bar", {}, back && backLink(back), el("h1", {}, title), ...tools);
  return el("div.screen", {}, bar, el("div.scroll", { tabindex: 0 }, el("div.column", {}, body)));
}

/** @param {string} href */
export function backLink(href) {
  return el("a.button.quiet.round.back", { href, "aria-label": "Back" }, icon("back"));
}

/**
 * @param {string} label
 * @param {(text: string) => void} changed
 */
export function searchField(label, changed) {
  const field = el("input.search", { type: "search", placeholder: label, "aria-label": label });
  let timer = 0;
  field.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => changed(field.value), 120);
  });
  return field;
}

export const toasts = el("div.toasts", { role: "status" });

/** @param {unknown} message */
export function toast(message) {
  const text = sentence(message);
  if (toasts.lastChild?.textContent === text) return;
  const shown = toasts.appendChild(el("p", {}, text));
  shown.addEventListener("click", () => shown.remove());
  setTimeout(() => shown.remove(), 4000 + text.length * 40);
}
