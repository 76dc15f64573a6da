import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Metafile } from "esbuild";
import { root } from "./paths.ts";

/** The licences of the bundled libraries and fonts ask to travel with them. */
export function licences(...bundles: Metafile[]): string {
  const folders = bundles
    .flatMap(({ inputs }) => Object.keys(inputs))
    .flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [])
    // It runs a copy of this parser that it keeps among its own files.
    .flatMap((folder) =>
      folder.endsWith("/read-excel-file") ? [folder, "node_modules/saxen"] : folder,
    );
  return [...new Set(folders)]
    .sort()
    .map((folder) => {
      const file = readdirSync(join(root, folder)).find((name) => /^licen[cs]e/i.test(name));
      if (!file) throw new Error(`${folder} has no licence file.`);
      const name = folder.split("node_modules/").at(-1);
      return `==== ${name}\n\n${readFileSync(join(root, folder, file), "utf8")}`;
    })
    .join("\n");
}
