import type { Bytes, Storage } from "./storage.ts";

export interface Hasher {
  update(bytes: Uint8Array): void;
  hex(): string;
}

/** Files on this device, by `file:` URL. */
export interface Disk {
  /** Undefined if there is no such file. */
  stat(url: URL): Promise<{ bytes: number; modified: number } | undefined>;
  list(folder: URL): Promise<string[]>;
  read(url: URL): Promise<Bytes>;
  stream(url: URL): AsyncIterable<Uint8Array>;
  /** The folder where Hugging Face's own tools would keep this commit's files. */
  hubSnapshot(repo: string, commit: string): URL;
}

/** What a download needs of a browser or of Node. */
export interface Network {
  hasher(): Hasher;
  /** While the cache has a version to fall back on, a host that is silent or busy is soon left. */
  impatient?: boolean;
  /** Node's way to send a request, which is free of CORS and names its own faults. */
  fetch?(url: URL, init: RequestInit): Promise<Response>;
}

/** What the store needs of them. */
export interface System extends Network {
  storage: Storage;
  hubUrl: string;
  /** True if the user has forbidden requests to the hub. */
  hubIsOff?: boolean;
  disk?: Disk;
  /** The package's folder of adapters. A site does not carry it, so a browser has none. */
  adapters?: URL;
}

export async function sha256(system: Network, bytes: Bytes): Promise<string> {
  // Web Crypto is several times faster, but a page on plain HTTP does not have it.
  if (!globalThis.crypto?.subtle) {
    const hasher = system.hasher();
    hasher.update(bytes);
    return hasher.hex();
  }
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export function hashOf(system: Network, value: unknown): Promise<string> {
  return sha256(system, new TextEncoder().encode(JSON.stringify(value)));
}
