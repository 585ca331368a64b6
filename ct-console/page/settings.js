// Settings: notifications, the paired devices, and pairing another.

import { el, fill } from "./dom.js";
import { age } from "./format.js";
import { ask, link, watch } from "./link.js";
import { permission } from "./notifications.js";
import { act } from "./outbox.js";
import { button, failure, listScreen, loading, toast } from "./widgets.js";

const QUIET_ZONE = 4;

/** @type {import("./types").Screen} */
export function settingsScreen(_, signal) {
  const [notifications, devices, pairing] = [
    el("div.panel"),
    el("div.rows", {}, loading()),
    el("div.panel"),
  ];

  function showPermission() {
    const words = {
      granted:
        "On. While this page is open, it tells you when something has waited for two seconds.",
      denied: "Blocked. Allow notifications for this address in the browser's settings.",
      default: "Be told when something needs you while you look elsewhere.",
      none: "This browser offers them only over HTTPS or on localhost. On an iPhone, add the page to the home screen first.",
    }[permission() ?? "none"];
    const allow = () => Notification.requestPermission().then(showPermission);
    fill(
      notifications,
      el("p", {}, words),
      permission() === "default" && button("Turn on", allow, "primary"),
    );
  }

  /** @param {import("./types").Device} device */
  function deviceRow({ id, name, paired }) {
    const revoke = () => confirm(`Unpair ${name}?`) && act({ revoke: id }).catch(toast);
    const facts = el(
      "span.facts",
      {},
      el("span", {}, id),
      id === link.device && el("b", {}, "This device"),
      age(paired),
    );
    return el(
      "div.split",
      {},
      el("div.row", {}, el("span.title", {}, name), facts),
      button("Unpair", revoke, "danger"),
    );
  }

  async function pair() {
    /** @type {{ link: string, qr: boolean[][], local: boolean }} */
    const made = await ask({ get: "pairing_link" });
    const advice = made.local
      ? "This link works only on this machine. For a phone, start the console with --host."
      : "Scan this with the other device.";
    const lifetime = el("p.aside", {}, "It works once, for five minutes.");
    fill(
      pairing,
      el("p", {}, advice),
      !made.local && qrCode(made.qr),
      el("pre.output", {}, made.link),
      lifetime,
    );
  }

  showPermission();
  fill(
    pairing,
    el("p", {}, "A paired device can answer requests and run commands."),
    button("Pair another device", () => pair().catch(toast)),
  );
  /** @param {import("./types").Device[]} all */
  const showDevices = (all) => fill(devices, ...all.map(deviceRow));
  watch("devices", showDevices, (error) => fill(devices, failure(error)), signal);
  /** @type {(title: string, ...parts: HTMLElement[]) => HTMLElement} */
  const section = (title, ...parts) => el("section", {}, el("h2.label", {}, title), ...parts);
  return listScreen(
    "Settings",
    el("div", {}, section("Notifications", notifications), section("Devices", devices, pairing)),
  );
}

/** @param {boolean[][]} modules */
function qrCode(modules) {
  const size = modules.length + 2 * QUIET_ZONE;
  const canvas = el("canvas.qr", {
    width: size,
    height: size,
    role: "img",
    "aria-label": "QR code of the link",
  });
  const context = canvas.getContext("2d");
  for (const [y, row] of modules.entries()) {
    for (const [x, isDark] of row.entries()) {
      if (isDark) context?.fillRect(x + QUIET_ZONE, y + QUIET_ZONE, 1, 1);
    }
  }
  return canvas;
}
