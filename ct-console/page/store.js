// The topics that the whole page follows, whichever screen it shows.

import { watch } from "./link.js";
import { toast } from "./widgets.js";

/** @template T */
class Shared {
  /** @type {T | undefined} */
  value;
  /** @type {Error | undefined} */
  #error;
  #changes = new EventTarget();

  /** @param {unknown} topic */
  constructor(topic) {
    /** @type {(value?: T, error?: Error) => void} */
    const set = (value, error) => {
      [this.value, this.#error] = [value, error];
      this.#changes.dispatchEvent(new Event("change"));
    };
    watch(topic, set, (error) => set(undefined, error));
  }

  /**
   * Calls `show` with the value as soon as there is one, and after each change.
   * @param {(value: T) => void} show
   * @param {AbortSignal} [signal]
   * @param {(error: Error) => void} [fail]
   */
  follow(show, signal, fail = toast) {
    const tell = () => (this.#error ? fail(this.#error) : this.value && show(this.value));
    this.#changes.addEventListener("change", tell, { signal });
    tell();
  }
}

/** @type {Shared<import("./types").Card[]>} */
export const inbox = new Shared("inbox");
/** @type {Shared<import("./types").Session[]>} */
export const running = new Shared("running_sessions");
/** @type {Shared<import("./types").WindowCard[]>} */
export const windows = new Shared("terminals");
