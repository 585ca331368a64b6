// Sessions: those that run, then the past ones by project.

import { el, fill, successive } from "./dom.js";
import { age, folderName, modelName, modeName, statusMark, usage } from "./format.js";
import { watch } from "./link.js";
import { button, failure, icon, listScreen, loading, notice, searchField } from "./widgets.js";

/** @typedef {import("./types").Session} Session */

/** @type {import("./types").Screen} */
export function sessionsScreen([project], signal) {
  const filter = { search: "", project: project || null, more: 0 };
  const list = el("div", {}, loading());
  const next = successive(signal);
  const load = () =>
    watch({ sessions: filter }, show, (error) => fill(list, failure(error)), next());
  const showMore = () => {
    filter.more++;
    load();
  };

  /** @param {import("./types").SessionList} found */
  function show(found) {
    const live = found.running.map((session) => sessionRow(session, true));
    const sections = found.projects.map(({ id, folder, count, sessions }) => {
      const rest = !project && !filter.search && count > sessions.length;
      return el(
        "section",
        {},
        el("h2.label", {}, el("b", {}, folderName(folder) || id), el("span", {}, folder)),
        el(
          "div.rows",
          {},
          ...sessions.map((session) => sessionRow(session, false)),
          rest &&
            el("a.more", { href: `#/sessions/${encodeURIComponent(id)}` }, `All ${count} sessions`),
        ),
      );
    });
    const empty = filter.search
      ? notice(
          "sessions",
          "No session matches",
          "Search looks at titles, first prompts, folders and ids.",
        )
      : notice(
          "sessions",
          "No sessions yet",
          "Run ",
          el("code", {}, "claude"),
          " in a terminal, or choose New.",
        );
    fill(
      list,
      live.length > 0 &&
        el("section", {}, el("h2.label", {}, "Running"), el("div.rows", {}, ...live)),
      ...sections,
      !live.length && !sections.length && empty,
      found.has_more && el("p.centered", {}, button("Show more", showMore)),
    );
  }

  const search = searchField("Search sessions", (text) => {
    Object.assign(filter, { search: text, more: 0 });
    load();
  });
  load();
  return listScreen("Sessions", el("div", {}, search, list), {
    back: project && "#/sessions",
    tools: [el("a.button.primary", { href: "#/new" }, icon("plus"), "New")],
  });
}

/**
 * @param {Session} session
 * @param {boolean} isRunning
 */
export function sessionRow(session, isRunning) {
  const { id, title, folder, status, mode, model, changed } = session;
  const facts = [
    isRunning && folderName(folder),
    model && modelName(model),
    mode && modeName(mode),
  ];
  return el(
    "a.row",
    { href: `#/session/${id}` },
    el("span.title", {}, title),
    age(changed),
    el(
      "span.facts",
      {},
      isRunning && statusMark(status),
      ...facts.map((fact) => fact && el("span", {}, fact)),
      ...usage(session),
    ),
  );
}
