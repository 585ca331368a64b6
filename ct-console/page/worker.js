// The service worker. It opens a notification's item, and keeps the page's own files so that the
// page can start, and say that it is offline, while the server is out of reach.

const CACHE = "page";

self.addEventListener("install", () => self.skipWaiting());

self.addEventListener("message", (event) => {
  event.waitUntil(caches.open(CACHE).then((cache) => cache.addAll(event.data)));
});

self.addEventListener("fetch", (event) => {
  const path = new URL(event.request.url).pathname;
  const kept = async (otherwise) => (await caches.match(path, { ignoreVary: true })) ?? otherwise;
  // A proxy answers 502 for a server that is down.
  const fresh = (response) => (response.status < 500 ? response : kept(response));
  event.respondWith(fetch(event.request).then(fresh, () => kept(Response.error())));
});

self.addEventListener("notificationclick", (event) => {
  const item = event.notification.tag;
  event.notification.close();
  const open = async () => {
    const [page] = await self.clients.matchAll({ type: "window", includeUncontrolled: true });
    page?.postMessage(item);
    await (page ? page.focus() : self.clients.openWindow(`/#/inbox/${item}`));
  };
  event.waitUntil(open());
});
