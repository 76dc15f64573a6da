// The entry, the worker and the wasm are fetched apart, so a deploy or a cache can mix two builds.

import { OffhandError } from "../errors.ts";

/** A hash of the engine and the SDK, which the bundler fills in. */
declare const OFFHAND_BUILD: string;

/** The custom section of a wasm file that holds its build. */
export const BUILD_SECTION = "offhand.build";

/** A worker's first message. */
export type Handshake = { kind: "hello"; build: string };

export const buildId = (): string => OFFHAND_BUILD;

export const handshake = (): Handshake => ({ kind: "hello", build: buildId() });

export function staleFile(reason: "stale_wasm" | "stale_worker", file: string): OffhandError {
  const message =
    `${file} is from another build of Offhand. Reload the page, and if that does not help, ` +
    "deploy all of the package's files together.";
  return new OffhandError("backend_failed", message, { reason });
}
