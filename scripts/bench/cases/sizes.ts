import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { shippedSdk } from "../../accuracy/shipped.ts";
import { ensurePack } from "../../setup/models.ts";
import { distDir } from "../../setup/paths.ts";
import { type Case, MEGABYTE } from "../bench.ts";
import { figure } from "../figures.ts";

const PRESETS = ["standard", "tiny", "multilingual"];
const LOADS = [
  ["standard", "evaluate"],
  ["standard", "call"],
  ["tiny", "evaluate"],
] as const;

function megabytes(folder: string, files: string[]): number {
  return files.reduce((sum, file) => sum + statSync(join(folder, file)).size, 0) / MEGABYTE;
}

export const sizes: Case = {
  title: "Download sizes, uncompressed",
  async run() {
    const wasmDir = join(distDir, "sdk");
    const figures = readdirSync(wasmDir)
      .filter((file) => /^offhand-.*\.(wasm|js)$/.test(file))
      .map((file) => figure(file, "MB", megabytes(wasmDir, [file])));
    for (const preset of PRESETS) {
      const pack = await ensurePack(preset);
      figures.push(figure(preset, "MB", megabytes(pack, readdirSync(pack))));
    }
    const { inspect } = await shippedSdk();
    for (const [preset, task] of LOADS) {
      const { download } = await inspect(await ensurePack(preset), { tasks: [task] });
      figures.push(figure(`${preset}, for ${task} alone`, "MB", download.total / MEGABYTE));
    }
    return figures;
  },
};
