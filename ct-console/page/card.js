// One item of the inbox, with the ways to answer it.

import { draw, el, fill, keyedList } from "./dom.js";
import { age, folderName } from "./format.js";
import { act, outbox, takeBack, unsent } from "./outbox.js";
import { terminal } from "./terminal.js";
import { terminalHref } from "./terminals.js";
import { button, sentence, toast } from "./widgets.js";

/** @typedef {import("./types").Card} Card */
/** @typedef {(answer: unknown) => void} Answer */

/** A tap meant for one card must not land on another that has just taken its place. */
const SETTLING = 450;
/** With more lines, the start of a request may be out of sight of its buttons. */
const LONG = 12;

/** @type {Record<string, string>} */
const TOOL_HEADINGS = {
  Bash: "Run this command?",
  Edit: "Make this edit?",
  Write: "Write this file?",
};

/** @type {Record<string, string>} */
const ANSWER_WORDS = {
  allow: "Allow",
  allow_always: "Allow always",
  allow_keys: "Allow while it runs",
  deny: "Deny",
  choices: "Answer",
  approve: "Approve",
  decline: "Decline",
  dismiss: "Dismiss",
};

/** @param {Card} card */
export function heading({ kind, tool, form }) {
  return {
    permission: tool ? (TOOL_HEADINGS[tool] ?? `Use ${tool}?`) : "A dialog is open",
    question: "Claude has a question",
    plan: "Approve this plan?",
    handoff: form === "confirm" ? "Run this as another user?" : "A command needs you",
    prompt: "A command waits for keys",
    failed: "A job failed",
    done: "Claude is done",
  }[kind];
}

/**
 * Gives the function that shows a list of cards in `parent`.
 * @param {HTMLElement} parent
 * @param {AbortSignal} signal
 * @returns {(cards: Card[]) => void}
 */
export function cardList(parent, signal) {
  // A card is built anew only if its form changes, so what the person has typed in it stays.
  /** @param {Card} card */
  const keyOf = (card) =>
    JSON.stringify([card.id, card.form, card.terminal, card.detail, card.always, card.keys]);
  const show = keyedList(parent, keyOf, build, signal);
  /** @type {HTMLElement[] | undefined} */
  let before;
  return (cards) => {
    const now = show(cards);
    const firstMoved = before ? now.findIndex((card, index) => card !== before?.[index]) : -1;
    if (firstMoved >= 0) now.slice(firstMoved).forEach(settle);
    before = now;
  };
}

/** @param {HTMLElement} card */
function settle(card) {
  const buttons = card.querySelectorAll(".answers button");
  for (const one of buttons) one.setAttribute("aria-disabled", "true");
  clearTimeout(Number(card.dataset.timer));
  card.dataset.timer = `${setTimeout(() => {
    for (const one of buttons) one.removeAttribute("aria-disabled");
  }, SETTLING)}`;
}

/**
 * @param {Card} card
 * @param {AbortSignal} signal
 */
function build(card, signal) {
  const form = el("fieldset.form");
  const state = el("p.state", { role: "status" });
  /** @type {Answer} */
  const answer = (given) =>
    act({ answer: { item: card.id, answer: given } }).catch((error) => {
      if (signal.aborted) toast(error);
      else fill(state, el("span.problem", {}, sentence(error)));
    });
  // An answer may wait in the outbox from before this card was built, or from another tab. There
  // is never a second, which would lose to the first without the person knowing.
  const showUnsent = () => {
    const entry = unsent().find(({ action }) => action.answer?.item === card.id);
    form.disabled = entry !== undefined;
    state.replaceChildren();
    if (!entry) return;
    const given = entry.action.answer?.answer;
    const word = ANSWER_WORDS[typeof given === "string" ? given : Object.keys(given ?? {})[0]];
    if (entry.tried) fill(state, `Sending “${word}”…`);
    else
      fill(
        state,
        `“${word}” will be sent once online.`,
        button("Take back", () => takeBack(entry), "quiet"),
      );
  };
  outbox.addEventListener("change", showUnsent, { signal });
  showUnsent();
  fill(form, ...controls(card, answer));
  const place = [folderName(card.project), card.window].filter(Boolean).join(" / ");
  const session =
    card.session_id &&
    el("a", { href: `#/session/${card.session_id}` }, card.session_title ?? "Session");
  const detail = el("div.detail", {}, draw(card.detail));
  const lines =
    detail.querySelector(".diff")?.childElementCount ?? detail.textContent.split("\n").length;
  const showsTerminal = card.terminal && !("claude" in card.terminal) && card.is_urgent;
  return el(
    "article.card",
    { "data-item": card.id, "data-kind": card.kind, "data-urgent": card.is_urgent, tabindex: -1 },
    el("header", {}, el("h2", {}, heading(card)), age(card.since)),
    el("p.facts", {}, place && el("span", {}, place), session),
    detail,
    card.is_urgent && lines > LONG && el("p.aside", {}, `Scroll up to read all ${lines} lines.`),
    card.terminal && showsTerminal && terminal(card.terminal, signal, { compact: true }),
    form,
    state,
  );
}

/**
 * @param {Card} card
 * @param {Answer} answer
 * @returns {import("./dom.js").Child[]}
 */
function controls(card, answer) {
  /** @param {...import("./dom.js").Child} buttons */
  const row = (...buttons) => el("div.answers", {}, ...buttons);
  const open =
    card.terminal && el("a.button", { href: terminalHref(card.terminal) }, "Open terminal");
  const decline = button("Decline", () => answer("decline"), "danger");
  switch (card.form) {
    case "verdict":
      return card.questions.length
        ? questionForm(card.questions, answer)
        : verdictForm(card, answer);
    case "confirm":
      return [
        row(
          button("Approve", () => answer("approve"), "primary"),
          decline,
        ),
      ];
    case "decline":
      return [
        !open && el("p.aside", {}, "It starts when the handoffs before it are over."),
        row(open, decline),
      ];
    case "dismiss": {
      const reply =
        card.kind === "done" && el("a.button", { href: `#/session/${card.session_id}` }, "Reply");
      return [
        row(
          reply || open,
          button("Dismiss", () => answer("dismiss")),
        ),
      ];
    }
    case "terminal":
      return [open ? row(open) : el("p.aside", {}, "Only its own terminal can answer this.")];
  }
}

/**
 * @param {Card} card
 * @param {Answer} answer
 */
function verdictForm({ kind, always, keys }, answer) {
  const isPlan = kind === "plan";
  const label = isPlan ? "What should change?" : "Reason, if you deny (optional)";
  const reason = el("textarea", { rows: isPlan ? 2 : 1, placeholder: label, "aria-label": label });
  const deny = () => answer({ deny: reason.value.trim() || null });
  return [
    reason,
    el(
      "div.answers",
      {},
      button(isPlan ? "Approve" : "Allow", () => answer("allow"), "primary"),
      keys && button("Allow while it runs", () => answer({ allow_keys: keys })),
      always.length > 0 && button("Allow always", () => answer("allow_always")),
      button(isPlan ? "Send feedback" : "Deny", deny, isPlan ? "plain" : "danger"),
    ),
    keys &&
      el(
        "p.aside",
        {},
        "Allow while it runs lets Claude type into ",
        el("code", {}, keys.program),
        " until that ends.",
      ),
    always.length > 0 && el("p.aside", {}, `Allow always will also ${always.join(", and ")}.`),
  ];
}

let lastGroup = 0;

/**
 * @param {import("./types").Question[]} questions
 * @param {Answer} answer
 */
function questionForm(questions, answer) {
  const groups = questions.map(({ text, several, choices }) => {
    const [name, type] = [`question-${++lastGroup}`, several ? "checkbox" : "radio"];
    const other = el("input", {
      placeholder: "Something else",
      "aria-label": `Your own answer to: ${text}`,
    });
    const boxes = choices.map(([value]) => el("input", { type, name, value }));
    const labels = choices.map(([label, meaning], index) =>
      el(
        "label.choice",
        {},
        boxes[index],
        el("span", {}, el("b", {}, label), el("small", {}, meaning)),
      ),
    );
    // With one answer allowed, choosing clears the person's own words, and the other way round.
    /** @param {Event} event */
    const oninput = ({ target }) => {
      if (several) return;
      if (target === other) for (const box of boxes) box.checked = false;
      else other.value = "";
    };
    const chosen = () => boxes.filter((box) => box.checked).map((box) => box.value);
    return {
      element: el("fieldset.question", { oninput }, el("legend", {}, text), ...labels, other),
      value: () => [...chosen(), other.value.trim()].filter(Boolean).join(", "),
    };
  });
  const missing = el("p.problem", { role: "alert" });
  const send = () => {
    const open = groups.find((group) => !group.value());
    missing.textContent = open ? "Answer each question first." : "";
    if (open) open.element.querySelector("input")?.focus();
    else answer({ choices: groups.map((group) => group.value()) });
  };
  const skip = button("Skip", () => answer({ deny: null }));
  const buttons = el("div.answers", {}, button("Answer", send, "primary"), skip);
  return [...groups.map((group) => group.element), missing, buttons];
}
