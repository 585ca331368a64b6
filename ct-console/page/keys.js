// Turns the keyboard, and a bar of the keys that a phone lacks, into a terminal's bytes. What is
// typed leaves the field at once and is kept nowhere.

import { el } from "./dom.js";
import { button } from "./widgets.js";

/** @type {Record<string, string>} */
const CURSOR_KEYS = {
  ArrowUp: "A",
  ArrowDown: "B",
  ArrowRight: "C",
  ArrowLeft: "D",
  Home: "H",
  End: "F",
};

/** @type {Record<string, string>} */
const NAMED_KEYS = {
  Enter: "\r",
  Backspace: "\x7f",
  Tab: "\t",
  Escape: "\x1b",
  Insert: "\x1b[2~",
  Delete: "\x1b[3~",
  PageUp: "\x1b[5~",
  PageDown: "\x1b[6~",
  F1: "\x1bOP",
  F2: "\x1bOQ",
  F3: "\x1bOR",
  F4: "\x1bOS",
  F7: "\x1b[18~",
  F8: "\x1b[19~",
  F9: "\x1b[20~",
  F10: "\x1b[21~",
};

/** Each label, and the key's name. */
const BAR = [
  ["Esc", "Escape"],
  ["Tab", "Tab"],
  ["←", "ArrowLeft"],
  ["↑", "ArrowUp"],
  ["↓", "ArrowDown"],
  ["→", "ArrowRight"],
  ["⏎", "Enter"],
];

/** @param {string} character */
function withControl(character) {
  const code = character.toUpperCase().charCodeAt(0);
  return code === 32 || (code >= 64 && code <= 95) ? String.fromCharCode(code & 31) : undefined;
}

/**
 * The bytes of a key that types no text.
 * @param {Partial<KeyboardEvent> & { key: string }} event
 * @param {boolean} applicationKeys
 */
function bytesOf({ key, ctrlKey, altKey, shiftKey, metaKey }, applicationKeys) {
  if (metaKey || (shiftKey && key === "Insert")) return undefined;
  if (Object.hasOwn(CURSOR_KEYS, key)) {
    const modifiers = 1 + (shiftKey ? 1 : 0) + (altKey ? 2 : 0) + (ctrlKey ? 4 : 0);
    const prefix = modifiers > 1 ? `[1;${modifiers}` : applicationKeys ? "O" : "[";
    return `\x1b${prefix}${CURSOR_KEYS[key]}`;
  }
  if (key === "Tab" && shiftKey) return "\x1b[Z";
  if (Object.hasOwn(NAMED_KEYS, key)) return (altKey ? "\x1b" : "") + NAMED_KEYS[key];
  // Ctrl with Alt is AltGr, and Option on a Mac types characters too. Ctrl-V pastes.
  if (key.length > 1 || (ctrlKey && (altKey || shiftKey || key === "v"))) return undefined;
  if (ctrlKey) return withControl(key);
  return altKey && /[a-z.]/.test(key) ? `\x1b${key}` : undefined;
}

/**
 * @param {() => boolean} applicationKeys
 * @param {(kind: "typed" | "pasted", text: string) => void} send
 */
export function keyboard(applicationKeys, send) {
  // In a password field a phone's keyboard neither corrects words nor learns them.
  const field = el("input.terminal-field", {
    type: matchMedia("(pointer: coarse)").matches ? "password" : "text",
    "aria-label": "Type into the terminal. Control M leaves it.",
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
  });
  const focus = () => field.focus({ preventScroll: true });
  const control = button("Ctrl", () => {
    holdControl(!isControlHeld());
    focus();
  });
  const isControlHeld = () => control.getAttribute("aria-pressed") === "true";
  /** @param {boolean} isHeld */
  const holdControl = (isHeld) => control.setAttribute("aria-pressed", `${isHeld}`);
  holdControl(false);

  /** @param {Event} event */
  function takeText(event) {
    if (/** @type {InputEvent} */ (event).isComposing || !field.value) return;
    const text = field.value;
    field.value = "";
    type(text);
  }

  /** @param {string} text */
  function type(text) {
    send("typed", (isControlHeld() && withControl(text)) || text);
    if (isControlHeld()) holdControl(false);
  }

  const keys = BAR.map(([label, key]) => {
    const one = button(label, () => {
      send("typed", bytesOf({ key, ctrlKey: isControlHeld() }, applicationKeys()) ?? "");
      holdControl(false);
    });
    if (label.length === 1) one.ariaLabel = key.replace("Arrow", "");
    return one;
  });
  const bar = el(
    "div.key-bar",
    { role: "group", "aria-label": "Keys" },
    keys[0],
    control,
    ...keys.slice(1),
  );
  // Or the field would lose the focus, and the phone's keyboard would close.
  bar.addEventListener("mousedown", (event) => event.preventDefault());

  // A plain key need not enter the field, which would have the page laid out before the echo.
  field.addEventListener("beforeinput", (event) => {
    const { inputType, data, cancelable, isComposing } = /** @type {InputEvent} */ (event);
    if (inputType !== "insertText" || data?.length !== 1 || !cancelable) return;
    if (isComposing || field.value) return;
    event.preventDefault();
    type(data);
  });
  field.addEventListener("input", takeText);
  field.addEventListener("compositionend", takeText);
  field.addEventListener("paste", (event) => {
    event.preventDefault();
    // Without escapes, so that the text cannot end the paste early and go on as keys.
    const text = event.clipboardData
      ?.getData("text")
      .replaceAll("\x1b", "")
      .replace(/\r?\n/g, "\r");
    if (text) send(text.includes("\r") ? "pasted" : "typed", text);
  });
  field.addEventListener("keydown", (event) => {
    const bytes = event.isComposing ? undefined : bytesOf(event, applicationKeys());
    if (bytes === undefined) return;
    event.preventDefault();
    // Tab is the terminal's, so the way out is Ctrl-M, which would only be another Enter.
    if (event.ctrlKey && event.key === "m") keys[0].focus();
    else send("typed", bytes);
  });
  return { field, bar, focus };
}
