// Starting a session: the person picks a recent project, or walks to another folder.

import { el, fill } from "./dom.js";
import { folderName } from "./format.js";
import { ask, link, onLink, watch } from "./link.js";
import { act } from "./outbox.js";
import { terminal } from "./terminal.js";
import { button, failure, icon, iconButton, listScreen, loading, toast } from "./widgets.js";

/** @typedef {import("./types").Folder} Folder */

/** @type {import("./types").Screen} */
export function foldersScreen(_, signal) {
  const body = el("fieldset", {}, loading());

  /** @param {Folder} folder */
  async function start({ id }) {
    body.disabled = true;
    try {
      const { launch } = await act({ start: { folder: id } });
      if (!signal.aborted) location.replace(`#/starting/${launch}`);
    } catch (error) {
      toast(error);
    }
    body.disabled = false;
  }

  /** @type {(folder: Folder) => HTMLElement} */
  const projectRow = (folder) =>
    el(
      "div.split",
      {},
      folderButton(folderName(folder.path), folder.path, () => start(folder)),
      iconButton("next", `Folders in ${folder.path}`, () => open(folder)),
    );

  /**
   * @param {Folder} [inside]
   * @returns {Promise<void>}
   */
  async function open(inside) {
    try {
      /** @type {{ current: Folder | null, parent: Folder | null, folders: Folder[] }} */
      const { current, parent, folders } = await ask({ get: { folders: inside?.id ?? null } });
      body.replaceChildren();
      if (!current) {
        const rows = el("div.rows", {}, ...folders.map(projectRow));
        return fill(body, el("h2.label", {}, "Start in"), rows);
      }
      const up = parent && folderButton("..", parent.path, () => open(parent));
      const rows = folders.map((one) => folderButton(folderName(one.path), "", () => open(one)));
      const here = button("Start here", () => start(current), "primary");
      fill(
        body,
        el("div.inline", {}, el("h2.path", {}, current.path), here),
        el("div.rows", {}, up, ...rows),
      );
      here.focus();
    } catch (error) {
      if (inside) toast(error);
      else fill(body, failure(error));
    }
  }

  onLink(() => link.state === "online" && open(), signal);
  return listScreen("New session", body, { back: "#/sessions" });
}

/**
 * Whether to trust a folder is asked on Claude Code's own screen, and the person answers it there.
 * @type {import("./types").Screen}
 */
export function startingScreen([launch], signal) {
  const advice = el("p.aside", {}, "If it asks whether you trust this folder, answer here.");
  const screen = terminal({ launch }, signal, { compact: true });
  const body = el(
    "div",
    {},
    el("article.card", {}, el("h2", {}, "Claude Code is starting"), advice, screen),
  );
  /** @param {string} session */
  const open = (session) => location.replace(`#/session/${session}`);
  watch({ launch }, open, (error) => fill(body, failure(error)), signal);
  return listScreen("New session", body, { back: "#/new" });
}

/**
 * @param {string} name
 * @param {string} path
 * @param {() => unknown} onclick
 */
function folderButton(name, path, onclick) {
  const words = el("span", {}, el("span.title", {}, name), path && el("span.facts", {}, path));
  return el("button.folder", { type: "button", onclick }, icon("folder"), words);
}
