// The rows of one conversation or subagent. A row that it has already is never added again.

import { draw, el, fill } from "./dom.js";
import { duration } from "./format.js";
import { ask } from "./link.js";
import { button, icon, toast } from "./widgets.js";

/** @typedef {import("./types").Row} Row */
/** @typedef {import("./types").Source} Source */
/** @typedef {(change: () => void) => void} KeepPlace */

/** @type {Record<string, string>} */
const ORIGINS = { peer: "From another session", channel: "From a channel" };

export class Transcript {
  rows = el("div.transcript");
  older = button("Earlier messages", () => this.loadOlder().catch(toast), "quiet");
  element = el("div", {}, el("p.centered", {}, this.older), this.rows);
  /** @type {Set<string>} */
  #keys = new Set();
  /** @type {Map<string, Call>} */
  #calls = new Map();
  /** A page may hold a result whose call is on the page above. @type {Map<string, import("./types").ResultRow>} */
  #results = new Map();
  /** @type {number | null} */
  #before = null;
  #isLoading = false;

  /**
   * @param {Source} source
   * @param {KeepPlace} keepPlace
   */
  constructor(source, keepPlace) {
    this.source = source;
    this.keepPlace = keepPlace;
    this.older.hidden = true;
  }

  /**
   * Takes the last page. It joins what is here if the two overlap, and else replaces it.
   * @param {import("./types").Page} page
   */
  showEnd({ rows, before }) {
    const first = rows.find((row) => row.key)?.key;
    if (!first || !this.#keys.has(first)) {
      for (const known of [this.#keys, this.#calls, this.#results]) known.clear();
      this.rows.replaceChildren();
      this.#setBefore(before);
    }
    this.add(rows);
    for (const call of this.#calls.values()) call.refresh();
  }

  /** @param {Row[]} rows */
  add(rows) {
    for (const row of rows) {
      if (row.parent === null) this.rows.append(this.#build(row));
      else this.#calls.get(row.parent)?.subagent?.add([{ ...row, parent: null }]);
    }
  }

  /** Says whether it added a page. */
  async loadOlder() {
    const before = this.#before;
    if (before === null || this.#isLoading) return false;
    this.#isLoading = true;
    try {
      /** @type {import("./types").Page} */
      const page = await ask({ get: { rows: { ...this.source, before } } });
      if (before !== this.#before) return false;
      this.keepPlace(() => {
        this.rows.prepend(...page.rows.map((row) => this.#build(row)));
        this.#setBefore(page.before);
      });
      return true;
    } finally {
      this.#isLoading = false;
    }
  }

  /** @param {number | null} before */
  #setBefore(before) {
    this.#before = before;
    this.older.hidden = before === null;
  }

  /**
   * @param {Row} row
   * @returns {Node | string}
   */
  #build(row) {
    if (row.key && this.#keys.has(row.key)) return "";
    if (row.key) this.#keys.add(row.key);
    if (row.kind === "result") {
      this.#results.set(row.call, row);
      this.#calls.get(row.call)?.finish(row);
      return "";
    }
    if (row.kind !== "call") return plainRow(row);
    const call = new Call(row, this);
    const result = this.#results.get(row.call);
    if (result) call.finish(result);
    this.#calls.set(row.call, call);
    return call.element;
  }
}

/** @param {Row} row */
function plainRow(row) {
  switch (row.kind) {
    case "prompt": {
      if (row.origin === "task-notification")
        return folded("A background task reported", row.nodes);
      const origin = row.origin && el("small", {}, ORIGINS[row.origin] ?? row.origin);
      return el(
        "div.prompt",
        { title: row.time && `${new Date(row.time)}` },
        origin,
        draw(row.nodes),
      );
    }
    case "text":
      return el("div.prose", {}, draw(row.nodes));
    case "thinking":
      return folded("Thinking", row.nodes);
    case "compact":
      return folded("The conversation was compacted", row.nodes);
    case "command":
      return el("pre.output.command", {}, row.text);
    case "notice":
      return el(row.is_error ? "p.remark.problem" : "p.remark", {}, row.text);
    case "turn_end":
      if (row.interrupted) return el("p.remark", {}, "Interrupted");
      return (row.duration_ms ?? 0) >= 5000
        ? el("p.remark", {}, `Took ${duration(row.duration_ms ?? 0)}`)
        : "";
    default:
      return "";
  }
}

/**
 * @param {string} label
 * @param {import("./types").Tree[]} nodes
 */
function folded(label, nodes) {
  const summary = el("summary", {}, icon("next"), el("span.gist", {}, label));
  return el("details.fold.thought", {}, summary, el("div.prose.inside", {}, draw(nodes)));
}

/** A tool call, folded to one line. What is inside is built when it is opened. */
class Call {
  /** @type {Transcript | undefined} */
  subagent;
  /** @type {import("./types").ResultRow | undefined} */
  #result;
  #input = el("div.detail");
  #output = el("div.detail");
  #outcome = el("span.outcome");

  /**
   * @param {import("./types").CallRow} row
   * @param {Transcript} transcript
   */
  constructor(row, transcript) {
    this.row = row;
    this.transcript = transcript;
    const { name, summary, changes } = row.tool;
    const counts =
      changes &&
      el(
        "span.counts",
        {},
        el("ins", {}, `+${changes[0]}`),
        changes[1] > 0 && el("del", {}, `−${changes[1]}`),
      );
    const line = el(
      "summary",
      {},
      icon("next"),
      el("b", {}, name),
      el("span.gist", {}, summary),
      counts,
      this.#outcome,
    );
    this.element = el("details.fold.call", { "data-state": "open" }, line);
    this.element.addEventListener("toggle", () => this.#unfold(), { once: true });
    // An edit is what one reads a conversation for, so a short one starts unfolded.
    if (changes && !row.is_cut && changes[0] + changes[1] <= 12) {
      this.element.open = true;
      this.#unfold();
    }
  }

  /** @param {import("./types").ResultRow} result */
  finish(result) {
    this.#result = result;
    this.element.dataset.state = result.is_error ? "failed" : "done";
    this.#outcome.textContent = result.denied ? "Denied" : result.is_error ? "Failed" : "";
    if (this.#input.parentNode) this.#show();
  }

  /** Catches up on what its subagent did while nothing was watching. */
  async refresh() {
    const { subagent } = this;
    const page = subagent && (await ask({ get: { rows: subagent.source } }).catch(toast));
    if (page) this.transcript.keepPlace(() => subagent?.showEnd(page));
  }

  #unfold() {
    if (this.#input.parentNode) return;
    const { call, description, tool } = this.row;
    if (tool.name === "Agent" || tool.name === "Task") {
      const { source, keepPlace } = this.transcript;
      const subagent = { call, description: description ?? "" };
      this.subagent = new Transcript({ session: source.session, subagent }, keepPlace);
      this.subagent.element.className = "subagent";
      this.refresh();
    }
    this.element.append(el("div.inside", {}, this.#input, this.subagent?.element, this.#output));
    this.#show();
  }

  #show() {
    const { tool, is_cut } = this.row;
    // A subagent's own rows begin with its prompt, and an edit's result only repeats the edit.
    const result =
      this.#result?.is_error || !(tool.changes || this.subagent) ? this.#result : undefined;
    fill(this.#input, !this.subagent && draw(tool.detail));
    fill(
      this.#output,
      result?.text && el("pre.output", { tabindex: 0 }, result.text),
      !this.subagent &&
        (is_cut || result?.is_cut) &&
        button("Show all", () => this.#loadWhole().catch(toast)),
    );
  }

  async #loadWhole() {
    /** @type {Row[]} */
    const rows = await ask({ get: { call: { ...this.transcript.source, call: this.row.call } } });
    for (const row of rows) {
      if (row.kind === "call") this.row = row;
      if (row.kind === "result") this.#result = row;
    }
    this.#show();
    if (this.row.is_cut || this.#result?.is_cut)
      toast("past 1 MiB, the rest is only in the transcript");
  }
}
