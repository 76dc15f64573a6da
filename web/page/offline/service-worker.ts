// Keeps one release of the page for offline use, and adds the headers that isolate it. Models are
// the SDK's to cache, and every other request goes to the network untouched.

import { hasRelaxedSimd } from "../../sdk/local/kernel.ts";
import { GPU_CODE, type Integrities, type Release } from "../site-layout.ts";

// The project is type-checked against the DOM's library, which cannot be mixed with the worker's.
interface WorkerEvent {
  waitUntil(work: Promise<unknown>): void;
}
interface WorkerEvents {
  install: WorkerEvent;
  activate: WorkerEvent;
  message: WorkerEvent & { data: unknown; ports: readonly MessagePort[] };
  fetch: WorkerEvent & { request: Request; respondWith(response: Promise<Response>): void };
}
declare const self: {
  registration: { scope: string };
  clients: {
    claim(): Promise<void>;
    matchAll(options: { includeUncontrolled: true }): Promise<{ url: string }[]>;
  };
  skipWaiting(): Promise<void>;
  addEventListener<Name extends keyof WorkerEvents>(
    name: Name,
    listener: (event: WorkerEvents[Name]) => void,
  ): void;
};
declare const RELEASE: Release;

const ROOT = self.registration.scope;
// Several sites can share an origin, and with it the caches.
const CACHE_PREFIX = `offhand-page ${ROOT} `;
const CACHE = CACHE_PREFIX + RELEASE.id;

async function fetchPage(): Promise<Response> {
  const response = await fetch(`${ROOT}index.html`, { cache: "no-cache" });
  // Some hosts rewrite HTML, so it cannot be checked by hash.
  if (response.ok && (await response.clone().text()).includes(RELEASE.app)) return response;
  throw new Error("index.html belongs to another release.");
}

/**
 * This worker probes for the tier as the SDK does, because a first visit fetches its engine past
 * it. Even an isolated page needs both of the tier's engines: it validates requests on one thread.
 */
function engines(): { own: Integrities; other: Integrities } {
  const { simd128, "relaxed-simd": relaxed } = RELEASE.engines;
  return hasRelaxedSimd() ? { own: relaxed, other: simd128 } : { own: simd128, other: relaxed };
}

function store(cache: Cache, files: Integrities): Promise<void> {
  return cache.addAll(
    Object.entries(files).map(
      ([path, integrity]) => new Request(ROOT + path, { integrity, cache: "no-cache" }),
    ),
  );
}

async function hasKeptGpuCode(): Promise<boolean> {
  for (const name of await ownCaches()) {
    const stored = await (await caches.open(name)).keys();
    if (stored.some(({ url }) => url.endsWith(`/${GPU_CODE}`))) return true;
  }
  return false;
}

/** Stores all that this browser needs, or nothing. The browser tries a failed one again later. */
async function install(): Promise<void> {
  const page = await fetchPage();
  const gpu = (await hasKeptGpuCode()) ? RELEASE.gpu : {};
  // `earlierCaches` relies on caches being listed in the order in which they were made.
  await caches.delete(CACHE);
  const cache = await caches.open(CACHE);
  await store(cache, { ...RELEASE.files, ...engines().own, ...gpu });
  await cache.put(ROOT, page);
}

/** Adds files to this release's cache, which it returns unless there was nothing to do. */
async function add(files: Integrities): Promise<Cache | undefined> {
  const isStored = (path: string): Promise<unknown> =>
    caches.match(ROOT + path, { cacheName: CACHE });
  if ((await Promise.all(Object.keys(files).map(isStored))).every(Boolean)) return undefined;
  // Opening a cache that is gone would make it anew, and out of order.
  if (!(await caches.has(CACHE))) return undefined;
  const cache = await caches.open(CACHE);
  await store(cache, files);
  return cache;
}

/** A browser's own update may change its tier while the release stays the same. */
async function followTier(): Promise<void> {
  const { own, other } = engines();
  const cache = await add(own);
  await Promise.all(Object.keys(other).map((path) => cache?.delete(ROOT + path)));
}

async function ownCaches(): Promise<string[]> {
  return (await caches.keys()).filter((name) => name.startsWith(CACHE_PREFIX));
}

async function earlierCaches(): Promise<string[]> {
  const names = await ownCaches();
  return names.slice(0, Math.max(0, names.indexOf(CACHE)));
}

/**
 * Has the old worker serve this release: without its own copies of these addresses, it finds the
 * ones here. This worker goes on waiting until every tab has closed, because Chromium can hang on a
 * request that meets the old one as `skipWaiting` stops it.
 */
async function takeOver(): Promise<void> {
  const addresses = [ROOT, ...Object.keys(RELEASE.files).map((path) => ROOT + path)];
  for (const name of await earlierCaches()) {
    const cache = await caches.open(name);
    await Promise.all(addresses.map((address) => cache.delete(address)));
  }
}

async function hasTakenOver(): Promise<boolean> {
  const pages = (await earlierCaches()).map((cacheName) => caches.match(ROOT, { cacheName }));
  return !(await Promise.all(pages)).some(Boolean);
}

/** Deletes earlier releases, once no other tab can still be running one. */
async function tidy(): Promise<void> {
  const tabs = await self.clients.matchAll({ includeUncontrolled: true });
  if (tabs.filter(({ url }) => url.startsWith(ROOT)).length > 1) return;
  await Promise.all((await earlierCaches()).map((name) => caches.delete(name)));
}

async function respond(request: Request, url: string): Promise<Response> {
  const response =
    (await caches.match(url, { cacheName: CACHE })) ??
    (await caches.match(url)) ??
    (await fetch(request));
  if (!response.ok) return response;
  const headers = new Headers(response.headers);
  headers.set("Cross-Origin-Opener-Policy", "same-origin");
  headers.set("Cross-Origin-Embedder-Policy", "require-corp");
  return new Response(response.body, { headers });
}

/** The address under which this request is cached, if it is part of any release. */
function cacheKey({ method, url }: Request): string | undefined {
  if (method !== "GET" || !url.startsWith(ROOT)) return undefined;
  const path = url.slice(ROOT.length).replace(/[?#].*/, "");
  if (path === "" || path === "index.html") return ROOT;
  const isCode = /^app-[0-9a-f]+\//.test(path);
  return isCode || Object.hasOwn(RELEASE.files, path) ? ROOT + path : undefined;
}

self.addEventListener("install", (event) => event.waitUntil(install()));
self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()));

self.addEventListener("message", (event) => {
  const [port] = event.ports;
  // A page that gives no port reloads only when its worker changes.
  const reply = (answer: unknown): unknown =>
    port ? port.postMessage(answer) : self.skipWaiting();
  if (event.data === "take-over") event.waitUntil(takeOver().then(reply));
  if (event.data === "has-taken-over") event.waitUntil(hasTakenOver().then(reply));
  if (event.data === "tidy") event.waitUntil(Promise.allSettled([tidy(), followTier()]));
  if (event.data === "keep-gpu") event.waitUntil(Promise.allSettled([add(RELEASE.gpu)]));
});

self.addEventListener("fetch", (event) => {
  const key = cacheKey(event.request);
  if (key) event.respondWith(respond(event.request, key));
});
