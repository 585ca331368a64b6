// Writing to a session: a prompt with images, slash commands, and the session's controls.

import { attachments } from "./attachments.js";
import { controls } from "./controls.js";
import { el, fill } from "./dom.js";
import { ask } from "./link.js";
import { act, outbox } from "./outbox.js";
import { iconButton, sentence, toast } from "./widgets.js";

/** The server takes 256 KiB in a message. */
const LONGEST_PROMPT = 250_000;

/** @typedef {{ text: string, images: string[], why?: string }} Draft */

/**
 * @param {string} session
 * @returns {Draft}
 */
function draftOf(session) {
  return JSON.parse(localStorage.getItem(`draft:${session}`) ?? '{"text":"","images":[]}');
}

/**
 * @param {string} session
 * @param {Draft} draft
 */
function saveDraft(session, draft) {
  if (draft.text || draft.images.length)
    localStorage.setItem(`draft:${session}`, JSON.stringify(draft));
  else localStorage.removeItem(`draft:${session}`);
}

// A prompt that could not be sent goes back into its draft, whichever screen is shown.
outbox.addEventListener("returned", (event) => {
  const { session, text, images, why } =
    /** @type {CustomEvent<import("./types").Prompt & { why: string }>} */ (event).detail;
  const draft = draftOf(session);
  saveDraft(session, {
    text: [text, draft.text].filter(Boolean).join("\n\n"),
    images: [...images, ...draft.images],
    why,
  });
});

/**
 * @param {{ session: string }} source
 * @param {() => void} onSent
 * @param {AbortSignal} signal
 */
export function composer(source, onSent, signal) {
  const text = el("textarea", {
    rows: 1,
    "aria-label": "Prompt",
    placeholder: "Message Claude, or / for a command",
  });
  const images = attachments(changed);
  // Why a prompt is back in the draft. It may have arrived all the same, so this stays in sight.
  const returned = el("p.aside.problem", { role: "alert" });
  const suggestions = el("div.suggestions");
  const send = iconButton("send", "Send", submit, "primary");
  const session = controls(source, signal);
  /** @type {import("./types").About | undefined} */
  let about;
  /** @type {Promise<string[]> | undefined} */
  let commands;

  function restore() {
    const draft = draftOf(source.session);
    text.value = draft.text;
    images.set(draft.images);
    returned.textContent = draft.why ? sentence(draft.why) : "";
    requestAnimationFrame(fit);
  }

  function changed() {
    returned.textContent = "";
    saveDraft(source.session, { text: text.value, images: images.ids() });
    fit();
    suggest();
  }

  function fit() {
    text.style.height = "auto";
    text.style.height = `${text.scrollHeight}px`;
  }

  async function suggest() {
    const begun = () => text.value.match(/^\/(\S*)$/)?.[1];
    if (begun() === undefined) return fill(suggestions);
    commands ??= ask({ get: { commands: source.session } }).catch(() => []);
    const names = (await commands).filter((name) => name.startsWith(begun() ?? " "));
    /** @param {string} name */
    const choose = (name) => {
      text.value = `/${name} `;
      text.focus();
      changed();
    };
    const buttons = names
      .sort()
      .map((name) => el("button", { type: "button", onclick: () => choose(name) }, `/${name}`));
    fill(suggestions, ...buttons);
  }

  function submit() {
    const prompt = { session: source.session, text: text.value, images: images.ids() };
    if (!prompt.text.trim() && !prompt.images.length) return;
    if (about?.controls.prompt.lacks) return toast(about.controls.prompt.lacks);
    if (images.isBusy()) return toast("an image is still on its way; send in a moment");
    if (new Blob([JSON.stringify(prompt)]).size > LONGEST_PROMPT) {
      return toast("the prompt is over 250 KB; put the text in a file, and send its name");
    }
    act({ prompt }).then(
      ({ note }) => note && toast(note),
      (error) => signal.aborted && toast(error),
    );
    text.value = "";
    images.set([]);
    changed();
    onSent();
  }

  text.addEventListener("input", changed);
  text.addEventListener("paste", (event) => {
    if (event.clipboardData?.files.length && !event.clipboardData.getData("text")) {
      event.preventDefault();
      images.add(event.clipboardData.files);
    }
  });
  text.addEventListener("keydown", (event) => {
    // On a phone Enter is the only way to a new line.
    const sends =
      event.ctrlKey ||
      event.metaKey ||
      !(event.shiftKey || matchMedia("(pointer: coarse)").matches);
    const completion =
      event.key === "Tab" && !event.shiftKey && suggestions.querySelector("button");
    if (completion) completion.click();
    else if (event.key === "Enter" && sends && !event.isComposing) submit();
    else return;
    event.preventDefault();
  });
  outbox.addEventListener("returned", restore, { signal });
  restore();

  const tools = el("div.composer-tools", {}, images.picker, session.pickers, session.stop, send);
  const box = el("div.composer-box", {}, images.previews, text, tools);
  box.addEventListener("dragover", (event) => event.preventDefault());
  box.addEventListener("drop", (event) => {
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    images.add(event.dataTransfer.files);
  });
  return {
    element: el(
      "div.composer",
      {},
      el("div.column", {}, session.ended, returned, suggestions, box),
    ),
    /** @param {import("./types").About} now */
    describe(now) {
      if (now.card.id !== about?.card.id || now.card.status === "exited") commands = undefined;
      about = now;
      send.classList.toggle("lacking", now.controls.prompt.lacks !== null);
      session.describe(now);
    },
  };
}
