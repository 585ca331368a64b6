// History: the journal of commands, newest first, each with the end of its output.

import { el, fill, keyedList, successive } from "./dom.js";
import { age, duration, folderName, statusMark } from "./format.js";
import { ask, watch } from "./link.js";
import { button, failure, listScreen, loading, notice, searchField, sentence } from "./widgets.js";

/** @typedef {import("./types").JournalRecord} JournalRecord */

const PERIODS = [
  ["", "Any time"],
  ["1", "Last hour"],
  ["24", "Last day"],
  ["168", "Last week"],
];

/** @type {import("./types").Screen} */
export function historyScreen([session], signal) {
  const [state, list] = [el("div", {}, loading()), el("div.rows")];
  const failed = el("input", { type: "checkbox", onchange: () => load(0) });
  const options = PERIODS.map(([value, label]) => el("option", { value }, label));
  const period = el("select", { "aria-label": "Period", onchange: () => load(0) }, ...options);
  const search = searchField("Command, project or window", () => load(0));
  const show = keyedList(list, ({ id, exit_code }) => `${id} ${exit_code}`, entry, signal);
  const next = successive(signal);

  /** @param {number} more */
  function load(more) {
    const within_hours = Number(period.value) || null;
    const filter = {
      search: search.value,
      failed: failed.checked,
      session: session || null,
      within_hours,
      more,
    };
    /** @param {{ records: JournalRecord[], has_more: boolean, is_enabled: boolean }} history */
    const take = ({ records, has_more, is_enabled }) => {
      show(records);
      const empty = !is_enabled
        ? notice(
            "history",
            "The journal is off",
            "Switch it on in config.toml to keep a record of commands.",
          )
        : filter.search || filter.failed || within_hours
          ? notice("history", "No command matches", "Try fewer words, or a longer period.")
          : notice("history", "No commands yet", "Every command that Claude runs is listed here.");
      state.replaceChildren();
      fill(
        state,
        !records.length && empty,
        has_more &&
          el(
            "p.centered",
            {},
            button("Show more", () => load(more + 1)),
          ),
      );
    };
    watch({ history: filter }, take, (error) => fill(state, failure(error)), next());
  }

  load(0);
  const filters = el(
    "div.filters",
    {},
    search,
    period,
    el("label.toggle", {}, failed, "Failed only"),
  );
  const title = session ? "This session's commands" : "History";
  return listScreen(title, el("div", {}, filters, list, state), {
    back: session && `#/session/${session}`,
  });
}

/** @param {JournalRecord} record */
function entry(record) {
  const { id, command, cwd, project, session_id, via, window, started, duration_ms } = record;
  const facts = [
    folderName(project),
    via === "handoff" ? via : window,
    duration_ms !== null && duration(duration_ms),
  ];
  const summary = el(
    "summary.row",
    {},
    el("code.title", {}, command),
    age(started),
    el("span.facts", {}, outcome(record), ...facts.map((fact) => fact && el("span", {}, fact))),
  );
  const inside = el("div.detail");
  const details = el("details.record", {}, summary, inside);
  details.addEventListener("toggle", async () => {
    if (!details.open) return;
    const output = await ask({ get: { output: id } }).catch(sentence);
    const none = via === "handoff" ? "A handoff's output is not kept." : "No output.";
    fill(
      inside,
      output ? el("pre.output", { tabindex: 0 }, output) : el("p.aside", {}, none),
      el(
        "p.facts",
        {},
        el("span", {}, cwd),
        session_id && el("a", { href: `#/session/${session_id}` }, "Open the session"),
      ),
    );
  });
  return details;
}

/** @param {JournalRecord} record */
function outcome({ exit_code, stopped_by }) {
  if (exit_code === null) return statusMark("running");
  const words = stopped_by
    ? `Stopped by ${stopped_by === "person" ? "you" : "Claude"}`
    : `exit ${exit_code}`;
  return el("span.status", { "data-status": exit_code ? "failed" : "done" }, words);
}
