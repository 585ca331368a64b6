// Terminals: the list of handoffs, shared windows and Claude Code's own panes, and one of them.

import { el, fill } from "./dom.js";
import { age, folderName, statusMark } from "./format.js";
import { inbox, running, windows } from "./store.js";
import { terminal } from "./terminal.js";
import { backLink, failure, listScreen, loading, notice } from "./widgets.js";

/** @typedef {import("./types").TerminalId} TerminalId */
/**
 * @typedef {object} Listed
 * @property {TerminalId} id
 * @property {string} group
 * @property {string} name
 * @property {string} status
 * @property {string | null} project
 * @property {string | null} [command]
 * @property {number | null} [exit_code]
 * @property {number | string | null} changed
 */

/** @param {TerminalId} id */
export function terminalHref(id) {
  return `#/terminal/${Object.entries(id)[0].map(encodeURIComponent).join("/")}`;
}

/** @returns {Listed[]} */
function listed() {
  const handoffs = (inbox.value ?? []).flatMap(({ terminal: id, summary, project, since }) =>
    id && "handoff" in id
      ? { id, group: "Handoffs", name: summary, status: "waiting", project, changed: since }
      : [],
  );
  const shared = (windows.value ?? []).map((one) => ({
    ...one,
    group: "Windows",
    status: one.state,
  }));
  const panes = (running.value ?? []).filter((session) => session.has_pane);
  const own = panes.map(({ id, title, status, folder, changed }) => {
    return {
      id: { claude: id },
      group: "Claude Code",
      name: title,
      status,
      project: folder,
      changed,
    };
  });
  return [...handoffs, ...shared, ...own];
}

/**
 * @param {() => void} show
 * @param {AbortSignal} signal
 */
function followAll(show, signal) {
  for (const source of [inbox, running, windows]) source.follow(show, signal, () => {});
}

/** @param {Listed} one */
function facts({ status, project, command, exit_code }) {
  return [
    statusMark(status),
    project && el("span", {}, folderName(project)),
    exit_code ? el("span.problem", {}, `exit ${exit_code}`) : null,
    command && el("code", {}, command),
  ];
}

/** @type {import("./types").Screen} */
export function terminalsScreen(_, signal) {
  const list = el("div", {}, loading());
  const show = () => {
    if (!windows.value) return;
    const all = listed();
    const sections = [...new Set(all.map((one) => one.group))].map((group) => {
      const rows = all
        .filter((one) => one.group === group)
        .map((one) =>
          el(
            "a.row",
            { href: terminalHref(one.id) },
            el("span.title", {}, one.name),
            age(one.changed),
            el("span.facts", {}, ...facts(one)),
          ),
        );
      return el("section", {}, el("h2.label", {}, group), el("div.rows", {}, ...rows));
    });
    const advice = [
      "A window appears when Claude runs a command. To open one yourself, run ",
      el("code", {}, "ct-run NAME COMMAND"),
      ".",
    ];
    fill(list, ...sections, !all.length && notice("terminals", "No terminals", ...advice));
  };
  followAll(show, signal);
  windows.follow(show, signal, (error) => fill(list, failure(error)));
  return listScreen("Terminals", list);
}

/** @type {import("./types").Screen} */
export function terminalScreen([kind, name], signal) {
  const id = /** @type {TerminalId} */ ({ [kind]: name });
  const [heading, about] = [el("h1", {}, "Terminal"), el("p.facts")];
  followAll(() => {
    const found = listed().find((one) => terminalHref(one.id) === terminalHref(id));
    if (found) heading.textContent = found.name;
    fill(about, ...(found ? facts(found) : []));
  }, signal);
  const back = backLink(kind === "claude" ? `#/session/${name}` : "#/terminals");
  const hint = el("p.aside.hint", {}, "Ctrl-M leaves the terminal");
  const bar = el("header.bar", {}, back, el("div.heading", {}, heading, about), hint);
  return el("div.screen.whole", {}, bar, terminal(id, signal));
}
