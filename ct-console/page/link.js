// The one socket to the server. It comes back by itself, and takes up every watch again.
//
// The device's secret lies in localStorage, which no other port or name can read. A cookie would
// be sent to every dev server on this host.

const SECRET = "secret";
const PING_EVERY = 25_000;
const PING_PATIENCE = 6000;

/** @typedef {"connecting" | "online" | "offline" | "unpaired"} State */
/** @typedef {{ ok: (value: any) => void, fail: (error: Error) => void, topic?: unknown }} Waiter */

/** A request whose answer was lost with the connection. It may or may not have arrived. */
export class Offline extends Error {
  constructor() {
    super("the console is out of reach; try again once it is back");
  }
}

export const link = { state: /** @type {State} */ ("connecting"), why: "", device: "" };
const changes = new EventTarget();
/** @type {Map<number, Waiter>} */
const waiters = new Map();
/** @type {WebSocket | null} */
let socket = null;
/** @type {string | undefined} */
let pairingCode;
let [lastId, failures, retryTimer, silenceTimer] = [0, 0, 0, 0];

/**
 * Calls `listener` now, and whenever `link` changes.
 * @param {() => void} listener
 * @param {AbortSignal} [signal]
 */
export function onLink(listener, signal) {
  changes.addEventListener("change", listener, { signal });
  listener();
}

/** @param {string} [code] from a pairing link */
export function connect(code) {
  pairingCode = code ?? pairingCode;
  hangUp();
  const opened = new WebSocket(`${location.origin.replace("http", "ws")}/socket`);
  socket = opened;
  expectAnswer();
  opened.onopen = () => {
    const secret = localStorage.getItem(SECRET);
    opened.send(JSON.stringify({ secret, code: pairingCode, name: deviceName() }));
  };
  opened.onmessage = (event) => receive(JSON.parse(event.data));
  opened.onclose = () => retry("");
}

/**
 * @param {unknown} request
 * @returns {Promise<any>}
 */
export function ask(request) {
  return new Promise((ok, fail) => {
    if (link.state !== "online") return fail(new Offline());
    waiters.set(++lastId, { ok, fail });
    send(lastId, request);
  });
}

/**
 * Gives the watch's id. After a reconnection `ok` gets a whole first value again.
 * @param {unknown} topic
 * @param {(value: any) => void} ok
 * @param {(error: Error) => void} fail
 * @param {AbortSignal} [signal]
 */
export function watch(topic, ok, fail, signal) {
  const id = ++lastId;
  if (signal?.aborted) return id;
  waiters.set(id, { ok, fail, topic });
  send(id, { watch: topic });
  signal?.addEventListener("abort", () => {
    waiters.delete(id);
    send(0, { unwatch: id });
  });
  return id;
}

/**
 * Sends now or never, and says which. Any reply goes to whoever waits on `id`.
 * @param {number} id
 * @param {unknown} request
 */
export function send(id, request) {
  if (link.state === "online") socket?.send(JSON.stringify({ id, request }));
  return link.state === "online";
}

/** @param {any} message */
function receive(message) {
  clearTimeout(silenceTimer);
  if (message.welcome) return welcome(message.welcome);
  if (message.busy) return retry(message.busy);
  if (message.unpaired) {
    const wasExpected = !pairingCode && !localStorage.getItem(SECRET);
    pairingCode = undefined;
    hangUp();
    return become("unpaired", wasExpected ? "" : message.unpaired);
  }
  const waiter = waiters.get(message.id);
  if (!waiter?.topic) waiters.delete(message.id);
  if ("error" in message) waiter?.fail(new Error(message.error));
  else waiter?.ok(message.ok);
}

/** @param {{ device: string, secret: string | null, build: string }} admitted */
function welcome({ device, secret, build }) {
  if (secret) localStorage.setItem(SECRET, secret);
  if (
    build !== document.documentElement.dataset.build &&
    sessionStorage.getItem("build") !== build
  ) {
    // The server was upgraded. Drafts and unsent actions are in localStorage.
    sessionStorage.setItem("build", build);
    return location.reload();
  }
  [pairingCode, failures, link.device, link.state] = [undefined, 0, device, "online"];
  for (const [id, { topic }] of waiters) send(id, { watch: topic });
  become("online", "");
}

/** @param {string} why */
function retry(why) {
  hangUp();
  become("offline", why);
  retryTimer = setTimeout(connect, Math.min(3000, 100 * 2 ** failures++));
}

function hangUp() {
  clearTimeout(retryTimer);
  clearTimeout(silenceTimer);
  if (socket) socket.onclose = socket.onmessage = null;
  socket?.close();
  socket = null;
  if (link.state === "online") link.state = "offline";
  for (const [id, waiter] of waiters) {
    if (!waiter.topic && waiters.delete(id)) waiter.fail(new Offline());
  }
}

/**
 * @param {State} state
 * @param {string} why
 */
function become(state, why) {
  Object.assign(link, { state, why });
  changes.dispatchEvent(new Event("change"));
}

function expectAnswer() {
  clearTimeout(silenceTimer);
  // A slow network gets longer each time, so that it connects in the end.
  silenceTimer = setTimeout(() => retry(""), PING_PATIENCE * Math.min(1 + failures, 5));
}

/** After sleep a socket can look open and be dead. */
function check() {
  if (link.state === "online") {
    expectAnswer();
    send(0, { get: "ping" });
  } else if (link.state === "offline" && !socket) {
    connect();
  }
}

function deviceName() {
  /** @param {string[]} names */
  const first = (names) => names.find((name) => navigator.userAgent.includes(name));
  const browser = first(["Firefox", "Edg", "Chrome", "Safari"])?.replace("Edg", "Edge");
  const system = first(["iPhone", "iPad", "Android", "Mac", "Windows", "Linux"]);
  return `${browser ?? "A browser"} on ${system ?? "another system"}`;
}

setInterval(check, PING_EVERY);
addEventListener("online", check);
addEventListener("offline", check);
document.addEventListener("visibilitychange", check);
// Another tab has paired this browser.
addEventListener("storage", ({ key }) => key === SECRET && link.state === "unpaired" && connect());
