// Interrupt, mode, model and resume. They are the same for every session: one that a session lacks
// is greyed out, and says why when it is pressed.

import { el, fill, successive } from "./dom.js";
import { MODES, modelName, modeName } from "./format.js";
import { watch } from "./link.js";
import { act } from "./outbox.js";
import { button, iconButton, sentence, toast } from "./widgets.js";

const MODELS = { opus: "Opus", sonnet: "Sonnet", haiku: "Haiku" };

/**
 * @param {{ session: string }} source
 * @param {AbortSignal} signal
 */
export function controls(source, signal) {
  const nextPane = successive(signal);
  /** The session whose own screen is followed, and the mode that it shows. */
  let [followed, modeOnScreen] = ["", ""];
  /** @type {import("./types").About | undefined} */
  let about;
  /** @param {Record<string, unknown>} action */
  const perform = (action) =>
    act(action).then(({ note, launch }) => {
      if (launch && !signal.aborted) location.hash = `#/starting/${launch}`;
      if (note || action.model) toast(note ?? "the next request goes to that model");
    }, toast);

  /**
   * @param {"mode" | "model"} name
   * @param {Record<string, string>} choices
   */
  function picker(name, choices) {
    const menu = el("dialog.menu", { "aria-label": `Choose a ${name}` });
    menu.addEventListener("click", () => menu.close());
    const opener = button(
      name,
      () => {
        const { lacks, limit } = about?.controls[name] ?? {};
        if (lacks) return toast(lacks);
        const choose = Object.entries(choices).map(([value, label]) =>
          button(
            label,
            () => perform({ [name]: { session: source.session, [name]: value } }),
            "quiet",
          ),
        );
        fill(menu, limit && el("p.aside", {}, sentence(limit)), ...choose);
        menu.showModal();
      },
      "quiet",
    );
    return { opener, menu };
  }

  const { bypassPermissions: _, ...safeModes } = MODES;
  const [mode, model] = [picker("mode", safeModes), picker("model", MODELS)];
  const stop = iconButton(
    "stop",
    "Interrupt",
    () => {
      const lacks = about?.controls.interrupt.lacks;
      return lacks ? toast(lacks) : perform({ interrupt: source.session });
    },
    "plain",
  );
  const resume = button(
    "Resume",
    async () => {
      resume.disabled = true;
      await perform({ resume: source.session });
      resume.disabled = false;
    },
    "primary",
  );
  const ended = el("div.ended", { hidden: true }, el("p", {}, "This session has ended."), resume);
  stop.hidden = true;

  /**
   * @param {HTMLElement} element
   * @param {string} label
   * @param {import("./types").Control} control
   */
  function mark(element, label, { lacks }) {
    element.classList.toggle("lacking", lacks !== null);
    element.title = lacks ? sentence(lacks) : label;
    element.ariaLabel = lacks ? `${label}. Not available: ${lacks}` : label;
  }

  function showMode() {
    const name = modeOnScreen || about?.card.mode;
    // Outside tmux, nothing tells of a Shift-Tab until the next prompt.
    const isKnown = about?.card.has_pane || about?.card.status === "exited";
    mode.opener.textContent = name ? `${isKnown ? "" : "Last: "}${modeName(name)}` : "Mode";
    if (about) mark(mode.opener, `Mode: ${mode.opener.textContent}`, about.controls.mode);
  }

  /** @param {string} session */
  function followMode(session) {
    if (session === followed) return;
    [followed, modeOnScreen] = [session, ""];
    /** @param {string} name */
    const show = (name) => {
      modeOnScreen = name;
      showMode();
    };
    const life = nextPane();
    if (session) watch({ mode: session }, show, () => show(""), life);
  }

  return {
    pickers: el("div.pickers", {}, mode.opener, mode.menu, model.opener, model.menu),
    stop,
    ended,
    /** @param {import("./types").About} now */
    describe(now) {
      about = now;
      const { card, controls } = now;
      followMode(card.has_pane ? card.id : "");
      showMode();
      model.opener.textContent = card.model ? modelName(card.model) : "Model";

      mark(model.opener, `Model: ${model.opener.textContent}`, controls.model);
      mark(stop, "Interrupt", controls.interrupt);
      stop.hidden = card.status !== "busy" && card.status !== "waiting";
      ended.hidden = card.status !== "exited";
    },
  };
}
