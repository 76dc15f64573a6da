import { effect, type ReadonlySignal, signal } from "@preact/signals";
import { SERVICE_WORKER } from "../site-layout.ts";
import { touched } from "./interaction.ts";

/** True once the page would open with no network. */
export const offlineReady = signal(false);
/** What a reload would bring. */
export const reloadOffer = signal<"threads" | "update" | undefined>(undefined);

let registration: ServiceWorkerRegistration | undefined;

/** A worker that a still newer one replaces never answers. */
const ANSWER_MS = 3000;

function ask(worker: ServiceWorker, message: "take-over" | "has-taken-over"): Promise<unknown> {
  const { port1, port2 } = new MessageChannel();
  worker.postMessage(message, [port2]);
  return new Promise((resolve) => {
    port1.onmessage = ({ data }) => resolve(data);
    setTimeout(resolve, ANSWER_MS);
  });
}

async function takeUpdate(): Promise<void> {
  if (registration?.waiting) await ask(registration.waiting, "take-over");
}

export async function reload(): Promise<void> {
  await takeUpdate();
  location.reload();
}

/** Reloads a page that nobody has touched, but never one that a reload brought. */
async function offerReload(gain: "threads" | "update"): Promise<void> {
  const [visit] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
  const mayReload = (): boolean => !touched.value && visit?.type !== "reload";
  if (mayReload()) await takeUpdate();
  if (mayReload()) location.reload();
  else reloadOffer.value = gain;
}

/** `own` is the worker of this page's release, which may itself be waiting. */
function watchForUpdate(watched: ServiceWorkerRegistration, own: ServiceWorker | null): void {
  function check(): void {
    if (watched.waiting && watched.waiting !== own && watched.active) offerReload("update");
  }
  function follow(): void {
    watched.installing?.addEventListener("statechange", check);
  }
  watched.addEventListener("updatefound", follow);
  follow();
  check();
}

export function checkForUpdate(): void {
  // It fails when offline, which is no news to anyone.
  registration?.update().catch(() => undefined);
}

/**
 * Without a service worker, the page needs the network to open and runs on one thread. The page
 * tells it of `usesGpu`, because a first visit fetches the GPU's code past it.
 */
export async function startOffline(usesGpu: ReadonlySignal<boolean>): Promise<void> {
  try {
    const workers = navigator.serviceWorker;
    let controlled = workers.controller !== null;
    workers.addEventListener("controllerchange", () => {
      offlineReady.value = true;
      // Another tab may have taken the update. This one goes on with the release that it has.
      if (controlled) reloadOffer.value = "update";
      else if (!crossOriginIsolated) offerReload("threads");
      controlled = true;
    });
    offlineReady.value = controlled;
    registration = await workers.register(SERVICE_WORKER, { updateViaCache: "none" });
    if (registration.active?.state === "activated" && !controlled) {
      // A hard reload has bypassed the worker.
      offlineReady.value = true;
      if (!crossOriginIsolated) reloadOffer.value = "threads";
    }
    const { waiting } = registration;
    const own = waiting && (await ask(waiting, "has-taken-over")) ? waiting : workers.controller;
    own?.postMessage("tidy");
    watchForUpdate(registration, own);
    addEventListener("focus", checkForUpdate);
    addEventListener("hashchange", checkForUpdate);
    const keeper = own ?? (await workers.ready).active;
    effect(() => {
      if (usesGpu.value) keeper?.postMessage("keep-gpu");
    });
  } catch {
    // Plain HTTP, a private window or blocked storage.
  }
}

/** Asks the browser not to evict models and templates when space runs low. */
export function askToKeepStorage(): void {
  navigator.storage?.persist?.().catch(() => undefined);
}
