// Needs you: everything that waits for the person, the oldest urgent item first.

import { cardList } from "./card.js";
import { el, fill } from "./dom.js";
import { sessionRow } from "./sessions.js";
import { inbox, running } from "./store.js";
import { failure, listScreen, loading, notice, toast } from "./widgets.js";

/** @type {import("./types").Screen} */
export function inboxScreen([linked], signal) {
  const [state, list, sessions] = [el("div", {}, loading()), el("div.cards"), el("section")];
  const show = cardList(list, signal);
  let sought = linked;
  inbox.follow(
    (cards) => {
      show(cards);
      const advice = "Requests, questions, logins and finished turns appear here as they happen.";
      fill(state, !cards.length && notice("check", "Nothing needs you", advice));
      sessions.hidden = cards.length > 0;
      if (sought) requestAnimationFrame(reveal.bind(null, list, sought));
      sought = "";
    },
    signal,
    (error) => fill(state, failure(error)),
  );
  running.follow((all) => {
    const rows = all.map((session) => sessionRow(session, true));
    if (rows.length) fill(sessions, el("h2.label", {}, "Running"), el("div.rows", {}, ...rows));
    else fill(sessions, el("p.centered", {}, el("a.button", { href: "#/new" }, "Start a session")));
  }, signal);
  return listScreen("Needs you", el("div", {}, state, list, sessions));
}

/**
 * Goes to the item that a notification linked to.
 * @param {HTMLElement} list
 * @param {string} id
 */
function reveal(list, id) {
  const card = [...list.querySelectorAll("article")].find((one) => one.dataset.item === id);
  if (card) card.focus();
  else toast("that item no longer needs you");
}
