// What a browser sees until it is paired.

import { el } from "./dom.js";
import { connect, link, onLink } from "./link.js";
import { sentence } from "./widgets.js";

/** @param {string} text a pairing link, or its fragment */
export function codeIn(text) {
  return text.match(/#pair=(\w+)/)?.[1];
}

/** @param {AbortSignal} signal */
export function pairingScreen(signal) {
  const problem = el("p.problem", { role: "alert" });
  onLink(() => problem.replaceChildren(link.why && sentence(link.why)), signal);
  // An app on a home screen has storage of its own, and no address bar to open a link in.
  const field = el("input", {
    "aria-label": "Pairing link",
    placeholder: "Or paste the link here",
    autocomplete: "off",
  });
  /** @param {Event} event */
  const onsubmit = (event) => {
    event.preventDefault();
    const code = codeIn(field.value);
    if (code) connect(code);
    else problem.textContent = "That is not a pairing link. Paste the whole line.";
  };
  return el(
    "div.pairing",
    {},
    el("img", { src: "/icon.svg", alt: "" }),
    el("h1", {}, "Pair this device"),
    el(
      "p",
      {},
      "Open the link that the console printed when it started. For a new one, run this in a terminal of your own:",
    ),
    el("pre.code", {}, "ct-console pair"),
    el("form.inline", { onsubmit }, field, el("button.primary", {}, "Pair")),
    problem,
  );
}
