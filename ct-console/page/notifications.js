// The browser's notifications, for items that stay open while the person looks elsewhere.

import { heading } from "./card.js";
import { folderName } from "./format.js";
import { inbox } from "./store.js";

const GRACE = 2000;

/** @type {Promise<ServiceWorkerRegistration | undefined> | undefined} */
let worker;

/** Plain HTTP under another name than localhost has neither workers nor notifications. */
export function permission() {
  return "Notification" in window && "serviceWorker" in navigator ? Notification.permission : null;
}

export function startNotifications() {
  // Later, so that it takes nothing from the first screen.
  worker = new Promise((later) => setTimeout(later, 1000)).then(register);
  navigator.serviceWorker?.addEventListener("message", ({ data }) => {
    location.hash = `#/inbox/${data}`;
  });
  /** @type {Set<string> | undefined} */
  let known;
  inbox.follow(async (cards) => {
    for (const { id } of cards) if (known?.has(id) === false) setTimeout(notify, GRACE, id);
    known = new Set(cards.map((card) => card.id));
    if (permission() !== "granted") return;
    for (const shown of (await (await worker)?.getNotifications()) ?? []) {
      if (!known.has(shown.tag)) shown.close();
    }
  });
}

async function register() {
  // The content security policy lets one named policy make a script's address.
  const { trustedTypes } = /** @type {any} */ (window);
  const policy = trustedTypes?.createPolicy("worker", { createScriptURL: () => "/worker.js" });
  try {
    await navigator.serviceWorker.register(policy?.createScriptURL("") ?? "/worker.js");
    const registration = await navigator.serviceWorker.ready;
    const files = [...document.querySelectorAll("link")].map((file) => file.href);
    registration.active?.postMessage(["/", "/main.js", ...files]);
    return registration;
  } catch {
    return undefined;
  }
}

/** @param {string} id */
async function notify(id) {
  const card = inbox.value?.find((open) => open.id === id);
  if (!card || document.hasFocus() || permission() !== "granted") return;
  const title = [folderName(card.project), heading(card)].filter(Boolean).join(": ");
  await (await worker)?.showNotification(title, { body: card.summary, tag: id, icon: "/icon.png" });
}
