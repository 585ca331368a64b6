// Times, sizes and names in few words.

import { el } from "./dom.js";

/** @param {number} time */
function ago(time) {
  const minutes = Math.floor((Date.now() - time) / 60_000);
  if (minutes < 1) return "now";
  if (minutes < 60) return `${minutes} min`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)} h`;
  if (minutes < 7 * 24 * 60) return `${Math.floor(minutes / 24 / 60)} d`;
  return new Date(time).toISOString().slice(0, 10);
}

/**
 * How long ago something was. It keeps itself up to date.
 * @param {number | string | null} time
 */
export function age(time) {
  if (time === null) return null;
  const date = new Date(time);
  return el("time.age", { datetime: date.toISOString(), title: `${date}` }, ago(date.getTime()));
}

setInterval(() => {
  for (const time of document.querySelectorAll("time")) {
    time.textContent = ago(Date.parse(time.dateTime));
  }
}, 30_000);

/** @param {number} milliseconds */
export function duration(milliseconds) {
  const seconds = Math.round(milliseconds / 1000);
  if (milliseconds < 1000) return `${milliseconds} ms`;
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}

/** @param {string | null} path */
export function folderName(path) {
  return path?.split("/").findLast(Boolean) ?? path ?? "";
}

/** @param {string} model */
export function modelName(model) {
  const [, family, version] = model.match(/^claude-([a-z]+)-(\d+(?:-\d{1,2}(?!\d))?)/) ?? [];
  return family
    ? `${family[0].toUpperCase()}${family.slice(1)} ${version.replace("-", ".")}`
    : model;
}

/** @type {Record<string, string>} */
export const MODES = {
  manual: "Ask first",
  acceptEdits: "Accept edits",
  plan: "Plan",
  auto: "Auto",
  bypassPermissions: "Bypass permissions",
};

/** @param {string} mode */
export function modeName(mode) {
  return MODES[mode === "default" ? "manual" : mode] ?? mode;
}

/** @type {Record<string, string>} */
const STATUSES = {
  starting: "Starting",
  idle: "Idle",
  busy: "Working",
  shell: "Idle, with a job",
  waiting: "Needs you",
  exited: "Ended",
  running: "Running",
};

/**
 * A session's status or a window's state, as a coloured dot and a word.
 * @param {string} status
 */
export function statusMark(status) {
  return el("span.status", { "data-status": status }, STATUSES[status] ?? status);
}

/**
 * A session's context and cost, as far as they are known.
 * @param {import("./types").Session} session
 */
export function usage({ context_tokens: used, context_window: size, cost_usd: cost }) {
  const tokens = used && (used < 1000 ? `${used}` : `${Math.round(used / 1000)}k`);
  const percent = used && size ? Math.round((100 * used) / size) : null;
  const meter = el("span.meter");
  meter.style.setProperty("--full", `${percent}%`);
  return [
    percent === null
      ? tokens && el("span", {}, `${tokens} tokens`)
      : el("span", { title: `${tokens} tokens` }, meter, `${percent}% context`),
    cost && el("span", {}, cost < 0.005 ? "<$0.01" : `$${cost.toFixed(2)}`),
  ].map((part) => part || null);
}
