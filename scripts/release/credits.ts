// The licences and credits that travel with a pack.

import { readFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import type { AdapterConfig } from "../../web/sdk/sources/adapters.ts";
import { recipeNamed } from "../setup/hub.ts";
import { contentsOf } from "../setup/models.ts";
import { root } from "../setup/paths.ts";

const read = (path: string): string => readFileSync(join(root, path), "utf8");

/** Creative Commons asks only for a link. */
const TERMS: Record<string, string> = {
  "Apache-2.0": read("LICENSE"),
  MIT: read("scripts/release/mit.txt"),
  "CC-BY-SA-4.0": "https://creativecommons.org/licenses/by-sa/4.0/\n",
};

const CAVEATS: Record<string, string> = {
  "MoritzLaurer/deberta-v3-base-zeroshot-v2.0":
    "Its makers say that some of its training data is for non-commercial use only.",
};

function termsOf(licence: string): string {
  const terms = TERMS[licence];
  if (!terms) throw new Error(`scripts/release/credits.ts does not have the terms of ${licence}.`);
  return terms;
}

/** A card may leave the credit for its data to another card that it links to. */
function withLinkedCards(cards: string[]): string[] {
  const found = new Set(cards);
  for (const card of found) {
    for (const [, link = ""] of read(card).matchAll(/\]\((\.\.\/[\w-]+\/README\.md)/g)) {
      found.add(join(dirname(card), link));
    }
  }
  return [...found];
}

export function creditsOf(preset: string): string {
  const { sources, adapters } = contentsOf(preset);
  const models = sources.map(recipeNamed).map(({ repo, commit, licence }) => {
    const lines = [`${repo}: ${licence}`, `https://huggingface.co/${repo}/tree/${commit}`];
    return { licence, text: lines.concat(CAVEATS[repo] ?? []).join("\n  ") };
  });
  const folders = adapters.map((folder) => relative(root, folder));
  const ours = folders.map((folder) => {
    const { licence = "unknown" }: AdapterConfig = JSON.parse(read(join(folder, "config.json")));
    return { licence, text: `Offhand's adapter ${basename(folder)}: ${licence}` };
  });
  const parts = [...models, ...ours];
  const licences = [...new Set(parts.map(({ licence }) => licence))];
  const cards = withLinkedCards(folders.map((folder) => join(folder, "README.md")));
  return [
    `Offhand's preset "${preset}" holds the models below. Their weights were changed: they are`,
    "quantized, and stored in another format.\n",
    ...parts.map(({ text }) => `- ${text}`),
    "",
    ...licences.map((licence) => `==== ${licence}\n\n${termsOf(licence)}`),
    ...cards.map((card) => `==== ${card}\n\n${read(card)}`),
  ].join("\n");
}
