// Hashes vouch for a pack's parts, and this for the manifest that lists them.

import { type Manifest, unavailable } from "./manifest.ts";
import { type System, sha256 } from "./system.ts";

type ChecksummedManifest = Manifest & { checksum?: string };

/** Over the parsed value, so that line endings and indentation may change on the way. */
function checksumOf(system: System, manifest: Manifest): Promise<string> {
  return sha256(system, new TextEncoder().encode(JSON.stringify(manifest)));
}

export async function withChecksum(
  system: System,
  manifest: Manifest,
): Promise<ChecksummedManifest> {
  return { ...manifest, checksum: await checksumOf(system, manifest) };
}

/** A manifest without one passes. */
export async function verifyChecksum(
  system: System,
  { checksum, ...manifest }: ChecksummedManifest,
  where: string,
): Promise<void> {
  if (checksum === undefined || checksum === (await checksumOf(system, manifest))) return;
  const advice = 'Try again, or pack it again. If you edited it on purpose, remove its "checksum".';
  throw unavailable("hash_mismatch", `${where} was damaged or changed. ${advice}`, { url: where });
}
