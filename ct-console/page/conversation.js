// One session: its rows, what runs and waits in it now, and the composer.

import { cardList } from "./card.js";
import { composer } from "./composer.js";
import { draw, el, fill, keyedList } from "./dom.js";
import { folderName, statusMark, usage } from "./format.js";
import { link, watch } from "./link.js";
import { outbox, takeBack, unsent } from "./outbox.js";
import { Scroller } from "./scroller.js";
import { inbox, windows } from "./store.js";
import { terminal } from "./terminal.js";
import { Transcript } from "./transcript.js";
import { backLink, button, failure, icon, iconButton, loading, notice, toast } from "./widgets.js";

/** How close to the top, in pixels, the page above is fetched. */
const LOAD_AHEAD = 1200;

/** @type {import("./types").Screen} */
export function conversationScreen([linked = ""], signal) {
  // One object, since `/clear` gives the session a new id under everything that uses it.
  const source = { session: linked };
  const [heading, facts, tools] = [el("h1", {}, "Session"), el("p.facts"), el("div.tools")];
  const [state, draft, cards] = [el("div", {}, loading()), el("div.prose.draft"), el("div.cards")];
  const [commands, queued, sending] = [el("div.live"), el("div.live"), el("div.live")];
  const dialog = el("p.working", { hidden: true }, "A dialog is open on Claude Code's own screen.");
  const working = el("p.working", { hidden: true }, "Working…");
  const transcript = new Transcript(source, (change) =>
    scroller.keepPlace(change, transcript.rows.children),
  );
  const column = el(
    "div.column",
    {},
    transcript.element,
    state,
    draft,
    commands,
    cards,
    dialog,
    working,
    queued,
    sending,
  );
  const area = el(
    "div.scroll",
    { tabindex: 0, role: "region", "aria-label": "Conversation" },
    column,
  );
  const scroller = new Scroller(area, column, signal);
  const input = composer(source, () => scroller.toEnd(), signal);
  const { keepPlace } = transcript;
  const showCards = cardList(cards, signal);
  const showRunning = keyedList(commands, String, runningCommands, signal);
  const elsewhere = el("a.badge.urgent", { href: "#/inbox", hidden: true });

  /** @param {import("./types").ConversationUpdate} update */
  function take(update) {
    if ("about" in update) return describe(update.about);
    if ("draft" in update) return fill(draft, draw(update.draft));
    if ("page" in update) {
      fill(draft);
      fill(queued);
      transcript.showEnd(update.page);
      requestAnimationFrame(loadNearTop);
    } else {
      transcript.add(update.rows);
      for (const row of update.rows) if (row.parent === null) noteQueue(row);
    }
    const isEmpty = !transcript.rows.childElementCount && transcript.older.hidden;
    fill(state, isEmpty && notice("sessions", "Nothing said yet", "Write the first prompt below."));
  }

  /** @param {import("./types").Row} row */
  function noteQueue(row) {
    if (row.kind === "queued")
      queued.append(el("div.prompt.pending", {}, el("small", {}, "Queued"), row.text));
    if (row.kind === "text") fill(draft);
    if (row.kind === "prompt" || row.kind === "command") queued.firstChild?.remove();
  }

  /** @param {import("./types").About} about */
  function describe(about) {
    const { id, title, folder, status, has_pane } = about.card;
    if (id !== source.session) history.replaceState(null, "", `#/session/${id}`);
    source.session = id;
    heading.textContent = title;
    fill(
      facts,
      statusMark(status),
      el("span", { title: folder }, folderName(folder)),
      ...usage(about.card),
    );
    const pane =
      has_pane && toolLink(`#/terminal/claude/${id}`, "terminals", "Claude Code's own screen");
    fill(tools, toolLink(`#/history/${id}`, "history", "Commands of this session"), pane);
    column.dataset.status = status;
    working.hidden = status !== "busy";
    if (status === "idle" || status === "exited") fill(queued);
    showRunning(status === "exited" ? [] : [id]);
    input.describe(about);
    showInbox(inbox.value ?? []);
  }

  /** @param {import("./types").Card[]} all */
  function showInbox(all) {
    const urgent = all.filter((card) => card.is_urgent);
    const ours = urgent.filter((card) => card.session_id === source.session);
    showCards(ours);
    dialog.hidden = ours.length > 0 || column.dataset.status !== "waiting";
    elsewhere.textContent = `${urgent.length - ours.length}`;
    elsewhere.ariaLabel = `${elsewhere.textContent} more need you`;
    elsewhere.hidden = urgent.length === ours.length;
  }

  function showUnsent() {
    const ours = unsent().filter(({ action }) => action.prompt?.session === source.session);
    const rows = ours.map((entry) => {
      const label = el(
        "small",
        {},
        link.state === "online" ? "Sending…" : "Will be sent once online",
      );
      const cancel = !entry.tried && button("Take back", () => takeBack(entry), "quiet");
      return el("div.prompt.pending", {}, label, entry.action.prompt?.text, cancel);
    });
    sending.replaceChildren(...rows);
  }

  async function loadNearTop() {
    try {
      while (area.scrollTop < LOAD_AHEAD && !signal.aborted && (await transcript.loadOlder()));
    } catch (error) {
      toast(error);
    }
  }

  area.addEventListener("scroll", () => link.state === "online" && loadNearTop());
  area.addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.closest("summary")) scroller.hold();
  });
  const topic = {
    get conversation() {
      return source.session;
    },
  };
  watch(
    topic,
    (update) => keepPlace(() => take(update)),
    (error) => fill(state, failure(error)),
    signal,
  );
  inbox.follow((all) => keepPlace(() => showInbox(all)), signal);
  outbox.addEventListener("change", showUnsent, { signal });
  showUnsent();

  const toEnd = iconButton("down", "Go to the end", () => scroller.toEnd(), "plain");
  const bar = el(
    "header.bar",
    {},
    backLink("#/sessions"),
    el("div.heading", {}, heading, facts),
    elsewhere,
    tools,
  );
  return el("div.screen.whole", {}, bar, area, el("div.to-end", {}, toEnd), input.element);
}

/**
 * @param {string} href
 * @param {import("./widgets.js").IconName} name
 * @param {string} label
 */
function toolLink(href, name, label) {
  return el("a.button.quiet.round", { href, title: label, "aria-label": label }, icon(name));
}

/**
 * The session's commands that run now, with their output as it comes.
 * @param {string} session
 * @param {AbortSignal} signal
 */
function runningCommands(session, signal) {
  /** @typedef {{ record: import("./types").JournalRecord, output: string }} Running */
  const list = el("div.live");
  /** @type {(running: Running, signal: AbortSignal) => HTMLElement} */
  const build = ({ record }, life) => {
    const window = windows.value?.find(
      ({ name, project }) => name === record.window && project === record.project,
    );
    const shown =
      record.via === "window" &&
      window &&
      terminal(window.id, life, { compact: true, keys: false });
    const line = el("p", {}, statusMark("running"), el("code", {}, record.command));
    return el("div.running", {}, line, shown || el("pre.output"));
  };
  const show = keyedList(list, ({ record }) => record.id, build, signal);
  /** @param {Running[]} all */
  const take = (all) => {
    const ours = all.filter(({ record }) => record.via !== "handoff");
    show(ours).forEach((element, index) => {
      const lastLines = ours[index].output.trimEnd().split("\n").slice(-12).join("\n");
      element.querySelector(":scope > pre")?.replaceChildren(lastLines);
    });
  };
  watch({ running: session }, take, toast, signal);
  return list;
}
