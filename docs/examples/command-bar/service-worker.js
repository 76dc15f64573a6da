// Keeps the page, its scripts and the wasm as one version. Offhand caches the model by itself.
// vite.config.js puts `BUILD` above this line.

const PREFIX = `app ${registration.scope} `;
const CACHE = PREFIX + BUILD.version;
// Stored once it is used, since a browser with no GPU never asks for it.
const GPU_CODE = /offhand-webgpu[^/]*\.js$/;

async function store() {
  const files = BUILD.files.filter((file) => !GPU_CODE.test(file));
  const cache = await caches.open(CACHE);
  await cache.addAll(files.map((file) => new Request(file, { cache: "reload" })));
}

async function removeOlder() {
  const older = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== CACHE);
  await Promise.all(older.map((name) => caches.delete(name)));
}

async function answer(request) {
  const wanted = request.mode === "navigate" ? "index.html" : request;
  const stored = await caches.match(wanted, { cacheName: CACHE, ignoreVary: true });
  if (stored) return stored;
  const response = await fetch(request);
  if (response.ok && GPU_CODE.test(request.url)) {
    const cache = await caches.open(CACHE);
    // With storage full, the GPU still works online.
    await cache.put(request, response.clone()).catch(() => {});
  }
  return response;
}

addEventListener("install", (event) => event.waitUntil(store()));
addEventListener("activate", (event) => event.waitUntil(removeOlder()));
addEventListener("fetch", (event) => event.respondWith(answer(event.request)));
