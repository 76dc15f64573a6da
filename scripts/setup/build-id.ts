// The build's side of web/sdk/local/build-id.ts.

import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { BUILD_SECTION } from "../../web/sdk/local/build-id.ts";
import { root } from "./paths.ts";

export function hashBuild(binaries: Uint8Array[]): string {
  const sources = ["web/sdk", "kernels/shaders"].flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true, encoding: "utf8" })
      .filter((name) => /\.(ts|wgsl)$/.test(name))
      .sort()
      .map((name) => readFileSync(join(root, folder, name))),
  );
  const hash = createHash("sha256");
  for (const bytes of [...binaries, ...sources]) hash.update(bytes);
  return hash.digest("hex").slice(0, 16);
}

/** Appends a custom section. Both of its lengths are under 128, so each takes one byte. */
export function stampWasm(wasm: Uint8Array, build: string): Buffer {
  const head = [0, 1 + BUILD_SECTION.length + build.length, BUILD_SECTION.length];
  return Buffer.concat([wasm, Buffer.from(head), Buffer.from(BUILD_SECTION + build)]);
}
