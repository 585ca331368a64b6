// The frame around every screen, and which screen an address means.

import { conversationScreen } from "./conversation.js";
import { el, fill, successive } from "./dom.js";
import { foldersScreen, startingScreen } from "./folders.js";
import { folderName, statusMark } from "./format.js";
import { historyScreen } from "./history.js";
import { inboxScreen } from "./inbox.js";
import { connect, link, onLink } from "./link.js";
import { startNotifications } from "./notifications.js";
import { codeIn, pairingScreen } from "./pairing.js";
import { sessionsScreen } from "./sessions.js";
import { settingsScreen } from "./settings.js";
import { inbox, running } from "./store.js";
import { terminalScreen, terminalsScreen } from "./terminals.js";
import { icon, sentence, toasts } from "./widgets.js";

/** @typedef {import("./widgets.js").IconName} Tab */

/** @type {Record<string, [Tab, import("./types").Screen]>} */
const ROUTES = {
  inbox: ["inbox", inboxScreen],
  sessions: ["sessions", sessionsScreen],
  session: ["sessions", conversationScreen],
  new: ["sessions", foldersScreen],
  starting: ["sessions", startingScreen],
  terminals: ["terminals", terminalsScreen],
  terminal: ["terminals", terminalScreen],
  history: ["history", historyScreen],
  settings: ["settings", settingsScreen],
};

/** @type {[Tab, string][]} */
const TABS = [
  ["inbox", "Needs you"],
  ["sessions", "Sessions"],
  ["terminals", "Terminals"],
  ["history", "History"],
  ["settings", "Settings"],
];

const count = el("span.badge", { hidden: true });
const tabs = TABS.map(([name, label]) =>
  el("a.tab", { href: `#/${name}` }, icon(name), el("span", {}, label), name === "inbox" && count),
);
const shortcuts = el("div.shortcuts");
const brand = el("p.brand", {}, el("img", { src: "/icon.svg", alt: "" }), "claude-term");
const nav = el("nav", { "aria-label": "Main" }, brand, ...tabs, shortcuts);
const banner = el("p.banner", { role: "status", hidden: true });
const view = el("div.view", { tabindex: -1 });
const nextScreen = successive(new AbortController().signal);

function route() {
  const code = codeIn(location.hash);
  if (code) {
    history.replaceState(null, "", "/");
    connect(code);
  }
  const [name, ...path] = location.hash.split("/").slice(1).map(decoded);
  const [tab, screen] = Object.hasOwn(ROUTES, name) ? ROUTES[name] : ROUTES.inbox;
  for (const one of tabs) one.ariaCurrent = one.hash === `#/${tab}` ? "page" : null;
  nav.hidden = link.state === "unpaired";
  toasts.replaceChildren();
  const signal = nextScreen();
  view.replaceChildren(nav.hidden ? pairingScreen(signal) : screen(path, signal));
  view.focus();
  showShortcuts(running.value ?? []);
}

/** @param {string} part */
function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

/** @param {import("./types").Session[]} sessions */
function showShortcuts(sessions) {
  const links = sessions.map(({ id, title, folder, status }) => {
    const href = `#/session/${id}`;
    return el(
      "a",
      { href, "aria-current": href === location.hash && "page" },
      el("span.title", {}, title),
      el("span.facts", {}, statusMark(status), el("span", {}, folderName(folder))),
    );
  });
  fill(shortcuts, links.length > 0 && el("p.label", {}, "Running"), ...links);
}

/** @param {import("./types").Card[]} cards */
function showCount(cards) {
  count.textContent = `${cards.length}`;
  count.hidden = !cards.length;
  count.classList.toggle(
    "urgent",
    cards.some((card) => card.is_urgent),
  );
  document.title = cards.length ? `(${cards.length}) claude-term` : "claude-term";
}

function showLink() {
  document.body.dataset.link = link.state;
  banner.hidden = link.state !== "offline";
  banner.textContent = link.why
    ? sentence(link.why)
    : "Offline. Trying again; is ct-console running?";
  if (nav.hidden !== (link.state === "unpaired")) route();
  if (link.state === "unpaired") showCount([]);
}

/** iOS lays its keyboard over the page, so the page takes only the room that is left. */
function fitViewport() {
  if (!visualViewport || visualViewport.scale > 1.01) return;
  document.body.style.height = `${visualViewport.height}px`;
  scrollTo(0, 0);
}

document.body.append(nav, el("main", {}, banner, view, toasts));
if (!codeIn(location.hash)) connect();
route();
addEventListener("hashchange", route);
visualViewport?.addEventListener("resize", fitViewport);
onLink(showLink);
inbox.follow(showCount);
running.follow(showShortcuts);
startNotifications();
