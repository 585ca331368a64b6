// Actions on their way. Each has a key and is sent until it is answered, across reconnections and
// reloads. The server does it once for each key.

import { ask, link, Offline, onLink } from "./link.js";
import { toast } from "./widgets.js";

const PREFIX = "outbox:";
/** A prompt or an answer still means the same later. An interrupt would hit another turn. */
const LASTING = 12 * 3600_000;
const FLEETING = 10_000;

/**
 * @typedef {object} Entry
 * @property {string} key
 * @property {{ prompt?: import("./types").Prompt, answer?: { item: string, answer: unknown }, [name: string]: unknown }} action
 * @property {number} made
 * @property {boolean} tried It may have arrived, so it cannot be taken back.
 */

/** @type {Map<string, { ok: (done: import("./types").Done) => void, fail: (error: Error) => void }>} */
const callers = new Map();
const inFlight = new Set();
/** "change"; and "returned", with a prompt that was not sent. */
export const outbox = new EventTarget();

/**
 * @param {Entry["action"]} action
 * @returns {Promise<import("./types").Done>}
 */
export function act(action) {
  const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
  return new Promise((ok, fail) => {
    if (link.state !== "online" && !isLasting(action)) return fail(new Offline());
    save({ key, action, made: Date.now(), tried: false });
    callers.set(key, { ok, fail });
    flush();
  });
}

/** @returns {Entry[]} oldest first */
export function unsent() {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
  const entries = keys.map((key) => JSON.parse(localStorage.getItem(key) ?? "null"));
  return entries.filter(Boolean).sort((a, b) => a.made - b.made);
}

/** @param {Entry} entry */
export function takeBack(entry) {
  if (unsent().some(({ key, tried }) => key === entry.key && !tried)) {
    settle(entry, new Error("it was not sent"));
  }
}

/** @param {Entry["action"]} action */
function isLasting(action) {
  return "prompt" in action || "answer" in action;
}

/** @param {Entry} entry */
function save(entry) {
  localStorage.setItem(PREFIX + entry.key, JSON.stringify(entry));
  outbox.dispatchEvent(new Event("change"));
}

function flush() {
  // One session's prompts go one at a time, and after its resume, so that they arrive in order.
  const busy = new Set();
  for (const entry of link.state === "online" ? unsent() : []) {
    const queue = entry.action.prompt?.session ?? entry.action.resume ?? entry.key;
    if (!busy.has(queue) && !inFlight.has(entry.key)) deliver(entry);
    busy.add(queue);
  }
}

/** @param {Entry} entry */
async function deliver(entry) {
  const { key, action, made } = entry;
  inFlight.add(key);
  try {
    if (Date.now() - made > (isLasting(action) ? LASTING : FLEETING)) {
      throw new Error("the console was out of reach for too long; look before you try again");
    }
    save({ ...entry, tried: true });
    settle(entry, await ask({ act: { key, action } }));
  } catch (error) {
    if (!(error instanceof Offline)) settle(entry, /** @type {Error} */ (error));
  }
  inFlight.delete(key);
  queueMicrotask(flush);
}

/**
 * @param {Entry} entry
 * @param {import("./types").Done | Error} outcome
 */
function settle({ key, action }, outcome) {
  const wasOurs = localStorage.getItem(PREFIX + key) !== null;
  localStorage.removeItem(PREFIX + key);
  outbox.dispatchEvent(new Event("change"));
  const caller = callers.get(key) ?? { ok() {}, fail: toast };
  callers.delete(key);
  if (!(outcome instanceof Error)) return caller.ok(outcome);
  if (action.prompt && wasOurs)
    outbox.dispatchEvent(
      new CustomEvent("returned", { detail: { ...action.prompt, why: outcome.message } }),
    );
  caller.fail(outcome);
}

onLink(flush);
addEventListener("storage", () => outbox.dispatchEvent(new Event("change")));
