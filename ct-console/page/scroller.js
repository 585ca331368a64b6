// A scrolling area that follows its end while the person is there, and otherwise never moves what
// they are reading. Safari has no scroll anchoring of its own.

const NEAR_END = 24;

export class Scroller {
  isAtEnd = true;
  /** The position that we set last. A scroll event that finds it there is not the person's. */
  #expected = -1;

  /**
   * @param {HTMLElement} area
   * @param {HTMLElement} content
   * @param {AbortSignal} signal
   */
  constructor(area, content, signal) {
    this.area = area;
    area.addEventListener("scroll", () => this.#notice());
    const observer = new ResizeObserver(() => {
      this.#notice();
      if (this.isAtEnd) this.toEnd();
    });
    observer.observe(area);
    observer.observe(content);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  toEnd() {
    this.#scrollTo(this.area.scrollHeight);
    this.#setAtEnd(true);
  }

  /** Stays where it is, such as when the person unfolds something. */
  hold() {
    this.#setAtEnd(false);
  }

  /**
   * @param {() => void} change
   * @param {Iterable<Element>} rows one of which is kept where it is on the screen
   */
  keepPlace(change, rows) {
    this.#notice();
    if (this.isAtEnd) {
      change();
      return this.toEnd();
    }
    const top = this.area.getBoundingClientRect().top;
    const anchor = [...rows].find((row) => row.getBoundingClientRect().bottom > top);
    const before = anchor?.getBoundingClientRect().top ?? 0;
    change();
    const moved = anchor?.isConnected ? anchor.getBoundingClientRect().top - before : 0;
    if (moved) this.#scrollTo(this.area.scrollTop + moved);
  }

  #notice() {
    const { scrollTop, scrollHeight, clientHeight } = this.area;
    if (scrollTop === this.#expected) return;
    const isNear = scrollHeight - scrollTop - clientHeight < NEAR_END;
    if (isNear || scrollTop < this.#expected) this.#setAtEnd(isNear);
    this.#expected = scrollTop;
  }

  /** @param {number} position */
  #scrollTo(position) {
    this.area.scrollTop = position;
    this.#expected = this.area.scrollTop;
  }

  /** @param {boolean} isAtEnd */
  #setAtEnd(isAtEnd) {
    this.isAtEnd = isAtEnd;
    this.area.classList.toggle("away", !isAtEnd);
  }
}
