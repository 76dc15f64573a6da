import { signal } from "@preact/signals";
import { SERVICE_WORKER } from "../site-layout.ts";
import { touched } from "./interaction.ts";

/** True once the page would open with no network. */
export const offlineReady = signal(false);
/** What a reload would bring. */
export const reloadOffer = signal<"threads" | "update" | undefined>(undefined);

let registration: ServiceWorkerRegistration | undefined;

// A request that meets the old worker as it stops makes Chromium leave the new one waiting. A reload
// brings the update even then, so it does not wait for long.
const TAKE_OVER_MS = 3000;

async function takeUpdate(): Promise<void> {
  const waiting = registration?.waiting;
  if (!waiting) return;
  waiting.postMessage("take-over");
  await new Promise((resolve) => {
    navigator.serviceWorker.addEventListener("controllerchange", resolve, { once: true });
    setTimeout(resolve, TAKE_OVER_MS);
  });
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

function watchForUpdate(watched: ServiceWorkerRegistration): void {
  function check(): void {
    if (watched.waiting && watched.active) offerReload("update");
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

/** Without a service worker, the page needs the network to open and runs on one thread. */
export async function startOffline(): Promise<void> {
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
    workers.controller?.postMessage("tidy");
    offlineReady.value = controlled;
    registration = await workers.register(SERVICE_WORKER, { updateViaCache: "none" });
    if (registration.active?.state === "activated" && !controlled) {
      // A hard reload has bypassed the worker.
      offlineReady.value = true;
      if (!crossOriginIsolated) reloadOffer.value = "threads";
    }
    watchForUpdate(registration);
    addEventListener("focus", checkForUpdate);
    addEventListener("hashchange", checkForUpdate);
  } catch {
    // Plain HTTP, a private window or blocked storage.
  }
}

/** Asks the browser not to evict models and templates when space runs low. */
export function askToKeepStorage(): void {
  navigator.storage?.persist?.().catch(() => undefined);
}
