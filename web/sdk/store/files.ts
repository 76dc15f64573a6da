// Reads a model's files from a host or from disk, and refuses what is not the file asked for.

import { OffhandError } from "../errors.ts";
import { download, isHubRefusal, reasonOf, shown } from "./download.ts";
import { type Part, unavailable } from "./manifest.ts";
import type { Bytes } from "./storage.ts";
import { type Disk, type System, sha256 } from "./system.ts";

/** For manifests, configurations and tokenizers. The largest known tokenizer has 33 MB. */
const MOST_SMALL_FILE_BYTES = 64 << 20;

export const isOnDisk = (url: URL): boolean => url.protocol === "file:";

/** A file of `folder`, with the folder's query, which may be a token or a version. */
export function fileIn(folder: URL, name: string): URL {
  const url = new URL(`./${name.split("/").map(encodeURIComponent).join("/")}`, folder);
  url.search = folder.search;
  return url;
}

export function diskOf(system: System, url: URL): Disk {
  if (system.disk) return system.disk;
  throw unavailable("not_found", `A browser cannot read ${shown(url)}. Serve it over HTTP.`);
}

function refusePlaceholder(url: URL, start: Uint8Array): void {
  const text = new TextDecoder().decode(start.subarray(0, 256));
  const figures = { url: shown(url) };
  if (/^\s*<(!doctype|html|head|body|meta|!--)/i.test(text)) {
    const advice = "The host may be sending its index page for a path that it does not have.";
    throw unavailable("html_page", `${shown(url)} is a web page. ${advice}`, figures);
  }
  if (text.startsWith("version https://git-lfs")) {
    const advice = "Run `git lfs pull`, or publish the real file without LFS.";
    throw unavailable("lfs_pointer", `${shown(url)} is a Git LFS pointer. ${advice}`, figures);
  }
}

function mismatch(url: URL): OffhandError {
  const message = `${shown(url)} does not have the size and SHA-256 that it should. It was damaged or changed: try again, or replace it.`;
  return unavailable("hash_mismatch", message, { url: shown(url) });
}

function diskError(url: URL, error: unknown): OffhandError {
  if (error instanceof OffhandError) return error;
  const { code, message } = error as { code?: string; message: string };
  return code === "ENOENT" || code === "ENOTDIR"
    ? unavailable("not_found", `${shown(url)} does not exist.`)
    : unavailable("unreadable", `${shown(url)} cannot be read: ${message}`);
}

async function* chunksOf(system: System, url: URL, size?: number): AsyncGenerator<Uint8Array> {
  let length = 0;
  try {
    const chunks = isOnDisk(url) ? diskOf(system, url).stream(url) : download(system, url, size);
    for await (const chunk of chunks) {
      if (length === 0) refusePlaceholder(url, chunk);
      length += chunk.length;
      if (size !== undefined && length > size) throw mismatch(url);
      yield chunk;
    }
  } catch (error) {
    throw diskError(url, error);
  }
}

/** A file of any size. With a `pin`, a wrong hash throws after the last chunk. */
export async function* streamFile(
  system: System,
  url: URL,
  pin?: Part,
): AsyncGenerator<Uint8Array> {
  const hasher = pin && system.hasher();
  for await (const chunk of chunksOf(system, url, pin?.bytes)) {
    hasher?.update(chunk);
    yield chunk;
  }
  if (hasher?.hex() !== pin?.sha256) throw mismatch(url);
}

export async function pinOf(system: System, url: URL): Promise<Part> {
  const hasher = system.hasher();
  let bytes = 0;
  for await (const chunk of streamFile(system, url)) {
    hasher.update(chunk);
    bytes += chunk.length;
  }
  return { bytes, sha256: hasher.hex() };
}

export async function readSmallFile(system: System, url: URL, pin?: Part): Promise<Bytes> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of streamFile(system, url, pin)) {
    length += chunk.length;
    if (length > MOST_SMALL_FILE_BYTES) {
      throw unavailable("too_large", `${shown(url)} is over the limit of 64 MiB for such a file.`);
    }
    chunks.push(chunk);
  }
  const bytes = new Uint8Array(length);
  chunks.reduce((at, chunk) => {
    bytes.set(chunk, at);
    return at + chunk.length;
  }, 0);
  return bytes;
}

/** Hosts say "no such file" with a 404, with a 403, or with their index page. */
export function isAbsence(error: unknown): boolean {
  if (isHubRefusal(error)) return false;
  return ["not_found", "unauthorized", "html_page"].includes(reasonOf(error) ?? "");
}

export function unlessAbsent(error: unknown): undefined {
  if (!isAbsence(error)) throw error;
}

/** One checked part of a pack. */
export async function readPart(
  system: System,
  url: URL,
  part: Part,
  onBytes: (count: number) => void,
): Promise<Bytes> {
  let bytes: Bytes;
  if (isOnDisk(url)) {
    bytes = await diskOf(system, url)
      .read(url)
      .catch((error) => Promise.reject(diskError(url, error)));
    refusePlaceholder(url, bytes);
    onBytes(bytes.length);
  } else {
    bytes = new Uint8Array(part.bytes);
    let length = 0;
    for await (const chunk of chunksOf(system, url, part.bytes)) {
      bytes.set(chunk, length);
      length += chunk.length;
      onBytes(chunk.length);
    }
  }
  if ((await sha256(system, bytes)) !== part.sha256) throw mismatch(url);
  return bytes;
}
