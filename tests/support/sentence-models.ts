// The tiny sentence encoders of scripts/fixtures/sentence_models.py.

import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { load } from "offhand";
import { root } from "../../scripts/setup/paths.ts";
import { scratchFolder } from "./packs.ts";

/** A scratch copy of the model as sentence-transformers saved it. */
export function sentenceModel(name: string): string {
  const folder = scratchFolder();
  for (const each of ["base", name]) {
    cpSync(join(root, "tests/fixtures/parity/sentence-models", each), folder, { recursive: true });
  }
  return folder;
}

/** Sets keys of a JSON file, or items of a JSON list, and returns its folder. */
export function edited(folder: string, file: string, changes: object): string {
  const value = JSON.parse(readFileSync(join(folder, file), "utf8"));
  writeFileSync(join(folder, file), JSON.stringify(Object.assign(value, changes)));
  return folder;
}

export async function vectorsOf(model: string, texts: string[], options = {}): Promise<number[]> {
  const offhand = await load({ model, threads: 1, ...options });
  const { embeddings } = await offhand.embed({ texts }).finally(() => offhand.dispose());
  return embeddings.flatMap((vector) => [...vector]);
}
