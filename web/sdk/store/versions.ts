// Which version of a model a load takes: one that the cache holds, or the host's.

import { OffhandError } from "../errors.ts";
import { Cache, type CachedVersions } from "./cache.ts";
import { reasonOf } from "./download.ts";
import { type Manifest, unavailable } from "./manifest.ts";
import type { OpenOptions } from "./model.ts";
import { fetchManifest, packRecord } from "./packed.ts";
import { mayPass } from "./retry.ts";
import type { System } from "./system.ts";

export type Choice = Pick<OpenOptions, "refresh" | "manifest"> &
  Pick<System, "impatient"> & { cachedOnly?: boolean };

/** `passedOver` says why a newer version was not taken. */
type Attempt<Result> = (choice: Choice, passedOver?: string) => Promise<Result>;

export const notCached = (): OffhandError =>
  unavailable("not_cached", "The model is not in the cache.");

/** The converter refuses the very files of a cached conversion, which is thus a misreading. */
export const misread = ({ code, message, details }: OffhandError): OffhandError =>
  new OffhandError(code, message, { ...details, misread: true });

/** Throws what no other version may stand in for, such as a stale wasm or a trap. */
function faultOfVersion(error: unknown): OffhandError {
  if (!(error instanceof OffhandError) || error.code === "backend_failed") throw error;
  // After `own_head` the same version is tried again.
  if (error.details.misread || error.details.reason === "own_head") throw error;
  return error;
}

/**
 * Tries the cached versions and the host, in the order that `refresh` calls for, until one works.
 * Given `cachedOnly`, an `attempt` that lacks a part must throw `notCached`.
 */
export async function firstWorkingVersion<Result>(
  { manifests, isConverted }: CachedVersions,
  refresh: boolean | undefined,
  attempt: Attempt<Result>,
): Promise<Result> {
  const untried: Choice[] = manifests.map((manifest) => ({ manifest, cachedOnly: true }));
  let failure: OffhandError | undefined;
  while (!refresh && untried.length > 0) {
    try {
      return await attempt(untried.shift() as Choice, failure?.message);
    } catch (error) {
      if (reasonOf(error) !== "not_cached") failure ??= faultOfVersion(error);
      // With parts to fetch, the host must be asked anyway, and it may have a newer pack still.
      else if (refresh === undefined) break;
    }
  }
  if (failure && refresh === false) throw failure;
  // A conversion has no manifest, and is taken as it is by asking for no refresh.
  if (isConverted && refresh !== false) {
    untried.push({ refresh: false, cachedOnly: true, impatient: true });
  }

  const impatient = !refresh && untried.length > 0;
  try {
    return await attempt({ refresh, impatient });
  } catch (error) {
    const { message } = faultOfVersion(error);
    const isOffline = reasonOf(error) === "offline";
    if (refresh && !isOffline) throw error;
    for (const choice of untried) {
      const result = await attempt(choice, message).catch((fault) => void faultOfVersion(fault));
      if (result) return result;
    }
    if (isOffline && failure) throw failure;
    // None of them was whole, so the host is worth waiting for after all.
    if (impatient && mayPass(error)) return attempt({ refresh });
    throw error;
  }
}

/** Notes the host's manifest for a later load, if it is not `known`. It fetches no part. */
export async function revalidate(system: System, folder: URL, known: Manifest): Promise<void> {
  const manifest = await fetchManifest(system, folder).catch(() => known);
  if (JSON.stringify(manifest) === JSON.stringify(known)) return;
  const cache = new Cache(system);
  // Reopened first, so that a model that was deleted meanwhile is not listed again.
  await cache.reopen(packRecord(folder, known));
  await cache.register(packRecord(folder, manifest));
  await cache.tidy();
}
