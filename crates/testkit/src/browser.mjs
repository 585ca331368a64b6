// Drives Chromium for browser.rs: one JSON order a line in, one JSON answer a line out.
// Arguments: the folder with node_modules, Chromium's path, "phone" or "desktop", a folder for pictures.

import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const [tools, executablePath, device, pictures] = process.argv.slice(2);
const require = createRequire(`${tools}/`);
const SIZES = { phone: { width: 360, height: 740 }, desktop: { width: 1280, height: 800 } };

// Chromium can reach nothing but this machine.
const args = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
const browser = await require("playwright-core").chromium.launch({ executablePath, args });
const context = await browser.newContext({
  viewport: SIZES[device],
  hasTouch: device === "phone",
  deviceScaleFactor: device === "phone" ? 2 : 1,
  permissions: ["notifications"],
});
context.setDefaultTimeout(50_000);
const page = await context.newPage();

const problems = [];
page.on("pageerror", (error) => problems.push(error.stack));
page.on(
  "console",
  (message) => /Policy|Trusted/.test(message.text()) && problems.push(message.text()),
);
page.on("request", (request) => {
  if (!/^(blob:)?http:\/\/127\.0\.0\.1:/.test(request.url()))
    problems.push(`asked for ${request.url()}`);
});
page.on("dialog", (dialog) =>
  dialog.type() === "confirm" ? dialog.accept() : problems.push("an alert"),
);

/** What is wrong with the screen as it is now. */
async function audit(name, size, colorScheme) {
  await page.setViewportSize(SIZES[size]);
  await page.emulateMedia({ colorScheme });
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(require("axe-core").source);
  const found = await page.evaluate(async () => {
    const { violations } = await axe.run({ resultTypes: ["violations"], preload: false });
    const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
    const parts = [...document.querySelectorAll(".scroll, .bar, nav, .composer, .key-bar")];
    return [
      ...serious.flatMap(({ id, nodes }) =>
        nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
      ),
      ...parts
        .filter((part) => part.scrollWidth > part.clientWidth)
        .map((part) => `too wide: ${part.className}`),
    ];
  });
  await page.screenshot({ path: `${pictures}/${name}-${size}.png` });
  problems.push(...found.map((finding) => `${name}, ${size}, ${colorScheme}: ${finding}`));
}

const first = (selector) => page.locator(selector).filter({ visible: true }).first();
const orders = {
  goto: async (url) => void (await page.goto(url)),
  reload: async () => void (await page.reload()),
  click: (selector) => first(selector).click(),
  fill: (selector, text) => first(selector).fill(text),
  attach: (path) => page.setInputFiles("input[type=file]", path),
  type: (text) => page.keyboard.type(text),
  press: (key) => page.keyboard.press(key),
  text: (selector) => first(selector).innerText(),
  gone: (selector) => first(selector).waitFor({ state: "detached" }),
  evaluate: (script) => page.evaluate(script),
  picture: async (name) => void (await page.screenshot({ path: `${pictures}/${name}.png` })),
  async audit(name) {
    // Each theme is seen at one size, which keeps the suite short.
    await audit(name, device === "phone" ? "desktop" : "phone", "dark");
    await audit(name, device, "light");
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...words] = JSON.parse(line);
  try {
    const ok = await orders[name](...words);
    if (problems.length) throw new Error(problems.splice(0).join("\n"));
    console.log(JSON.stringify({ ok: ok ?? null }));
  } catch (error) {
    await page.screenshot({ path: `${pictures}/failed.png` });
    console.log(
      JSON.stringify({ error: `${error.message}\n${problems}\n${await page.innerText("body")}` }),
    );
  }
}
await browser.close();
