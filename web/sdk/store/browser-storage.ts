import type { Storage } from "./storage.ts";

const CACHE_NAME = "offhand-models-v1";
/** The Cache API wants URLs for keys. Nothing is ever requested from this one. */
const PREFIX = "https://offhand.invalid/";

/** A private window of WebKit empties a cache once no page or worker that has opened it is left. */
export async function holdCache(): Promise<void> {
  try {
    await caches.open(CACHE_NAME);
  } catch {
    // The worker finds the same fault, and reports it.
  }
}

export function browserStorage(): Storage {
  let opened: Promise<Cache> | undefined;
  const open = async (): Promise<Cache> => {
    if (!globalThis.caches) throw new Error("the Cache API needs HTTPS or localhost");
    opened ??= caches.open(CACHE_NAME);
    return opened;
  };
  return {
    read: async (name) => {
      const response = await (await open()).match(PREFIX + name);
      return response && new Uint8Array(await response.arrayBuffer());
    },
    has: async (name) => (await (await open()).keys(PREFIX + name)).length > 0,
    write: async (name, bytes) => (await open()).put(PREFIX + name, new Response(bytes)),
    remove: async (name) => void (await (await open()).delete(PREFIX + name)),
    names: async () => (await (await open()).keys()).map(({ url }) => url.slice(PREFIX.length)),
    lock: (name) =>
      new Promise((granted, refused) => {
        const hold = (): Promise<void> => new Promise((release) => granted(release));
        navigator.locks.request(`offhand:${name}`, hold).catch(refused);
      }),
  };
}
