import { mkdir, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { OffhandError } from "../../sdk/node.ts";
import { type Command, text, UsageError } from "../command.ts";
import { clearPartials, partialIn } from "../files.ts";
import { printJson } from "../output.ts";
import { writeFolder } from "../site/folder.ts";
import { gatherPack, type SitePack } from "../site/packs.ts";
import { releaseFiles } from "../site/release.ts";

async function gatherPacks(models: readonly string[], scratch: string): Promise<SitePack[]> {
  const packs: SitePack[] = [];
  for (const model of new Set(models)) {
    const next = await gatherPack(model, scratch);
    if (packs.some(({ entry }) => entry.name === next.entry.name)) {
      throw new UsageError(`Two of the models are named "${next.entry.name}". Give only one.`);
    }
    packs.push(next);
  }
  return packs;
}

/** The page offers `multilingual` for what `standard` cannot read, and works without it. */
async function gatherDefaultPacks(scratch: string): Promise<SitePack[]> {
  const packs = [await gatherPack("standard", scratch)];
  try {
    packs.push(await gatherPack("multilingual", scratch));
  } catch (error) {
    if (!(error instanceof OffhandError)) throw error;
    console.error(`The site goes on without the multilingual model: ${error.message}`);
  }
  return packs;
}

async function writeSite(out: string, models: readonly string[] | undefined): Promise<void> {
  await clearPartials(tmpdir());
  const scratch = partialIn(tmpdir());
  await mkdir(scratch, { mode: 0o700 });
  try {
    const packs = await (models ? gatherPacks(models, scratch) : gatherDefaultPacks(scratch));
    const entries = packs.map(({ entry }) => entry);
    const release = await releaseFiles({ version: 1, models: entries });
    await writeFolder(out, [...packs.flatMap(({ files }) => files), ...release]);
    await printJson({ out, models: entries.map(({ name, bytes }) => ({ name, bytes })) });
  } catch (error) {
    if (!(error instanceof Error && "syscall" in error)) throw error;
    throw new UsageError(`Cannot write the site to ${out}: ${error.message}`);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

export const site: Command = {
  summary: "Write the page and its models into a folder for any static host",
  help: `Usage: offhand site --out DIR [--model M]...

Writes a site that needs no special headers and works under any path, and prints a summary as one
JSON line. Running it again updates the site. It never replaces or removes a file that it did not
write itself.

Example:
  offhand site --out public/offhand --model standard --model multilingual --model chat

Options:
  -o, --out DIR    The folder to write
  -m, --model M    A pack's folder, or anything that offhand pack takes. Give it once for each
                   model; the page opens on the first. By default, standard and multilingual,
                   which a visitor is offered for a text that the first cannot read`,
  options: {
    out: { type: "string", short: "o" },
    model: { type: "string", short: "m", multiple: true },
  },
  maxArguments: 0,
  run: async (_args, values) => {
    const out = text(values, "out");
    if (!out) throw new UsageError("Give --out, the folder to write.");
    await writeSite(resolve(out), values.model as string[] | undefined);
    return 0;
  },
};
