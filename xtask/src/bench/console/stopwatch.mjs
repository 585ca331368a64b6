// Drives Chromium for stopwatch.rs: one JSON order a line in, one JSON answer a line out.
// Arguments: the folder with node_modules, and Chromium's path.

import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const [tools, executablePath] = process.argv.slice(2);
const { chromium } = createRequire(`${tools}/`)("playwright-core");
// Chromium can reach nothing but this machine, so no page waits for a font.
const args = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
const browser = await chromium.launch({ executablePath, args });
const pages = [];

/** Runs in each page before its own script. */
function instrument(storage) {
  for (const [key, value] of Object.entries(storage)) localStorage.setItem(key, value);
  addEventListener(
    "keydown",
    () => Object.assign(window, { pressed: performance.now(), echo: null }),
    true,
  );
  window.WebSocket = class extends WebSocket {
    constructor(...given) {
      super(...given);
      this.addEventListener("message", () => {
        window.echo ??= performance.now() - window.pressed;
      });
    }
  };
}

/** Runs in the page, and notes when an element first holds the text. */
function expect([selector, text]) {
  window.seen = null;
  const observer = new MutationObserver(() => {
    if (!document.querySelector(selector)?.textContent.includes(text)) return;
    window.seen = performance.timeOrigin + performance.now();
    observer.disconnect();
  });
  observer.observe(document, { childList: true, subtree: true, characterData: true });
}

const once = async (page, name) =>
  (
    await page.waitForFunction((name) => window[name], name, { polling: 100, timeout: 120_000 })
  ).jsonValue();

const orders = {
  async page(_, storage) {
    const page = await browser.newPage();
    await page.addInitScript(instrument, storage);
    return pages.push(page) - 1;
  },
  async goto(page, url, selector, text) {
    await page.addInitScript(expect, [selector, text]);
    await page.goto(url, { waitUntil: "commit" });
  },
  expect: (page, selector, text) => page.evaluate(expect, [selector, text]),
  seen: (page) => once(page, "seen"),
  async echo(page) {
    await page.locator(".terminal-field, .xterm-helper-textarea").focus();
    await page.keyboard.press("x");
    await page.waitForTimeout(30);
    return once(page, "echo");
  },
  bytes: (page) =>
    page.evaluate(() =>
      performance.getEntries().reduce((sum, one) => sum + (one.transferSize ?? 0), 0),
    ),
  storage: (page) => page.evaluate(() => ({ ...localStorage })),
  close: (page) => page.close(),
};

for await (const line of createInterface({ input: process.stdin })) {
  const [name, index, ...words] = JSON.parse(line);
  try {
    console.log(JSON.stringify({ ok: await orders[name](pages[index], ...words) }));
  } catch (error) {
    const shown = (await pages[index]?.innerText("body").catch(String))?.slice(0, 500);
    console.log(JSON.stringify({ error: `${error.message}; the page shows: ${shown}` }));
  }
}
await browser.close();
