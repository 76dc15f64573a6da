import { readdir, readFile } from "node:fs/promises";
import {
  GPU_CODE,
  type Integrities,
  MODEL_INDEX,
  type ModelIndex,
  type Release,
  SERVICE_WORKER,
} from "../../page/site-layout.ts";
import type { Kernel } from "../../sdk/node.ts";
import { fileOf, type SiteFile, sha256 } from "./folder.ts";

// From dist/cli/main.js, into which this file is bundled.
const PAGE = new URL("../page/", import.meta.url);
const SDK = new URL("../sdk/", import.meta.url);

async function readFiles(folder: URL, wanted: RegExp, to: string): Promise<SiteFile[]> {
  const names = (await readdir(folder)).filter((name) => wanted.test(name)).sort();
  return Promise.all(names.map(async (n) => fileOf(to + n, await readFile(new URL(n, folder)))));
}

function idOf(files: readonly SiteFile[]): string {
  return sha256(files.map((file) => `${file.path} ${file.sha256}`).join("\n")).slice(0, 12);
}

function integrities(files: readonly SiteFile[]): Integrities {
  const base64 = (hex: string): string => Buffer.from(hex, "hex").toString("base64");
  return Object.fromEntries(files.map((file) => [file.path, `sha256-${base64(file.sha256)}`]));
}

/** Undefined for any file but one kernel's own, and so for the converter, which every tier runs. */
function kernelOf({ path }: SiteFile): string | undefined {
  if (path.endsWith(`/${GPU_CODE}`)) return "webgpu";
  return /-(simd128|relaxed-simd)(-threads)?\.wasm$/.exec(path)?.[1];
}

/**
 * Everything but the packs. The code's folder is named by its hash, so that no cache can mix two
 * releases, and the two files that lead to it come last.
 */
export async function releaseFiles(index: ModelIndex): Promise<SiteFile[]> {
  const code = [
    ...(await readFiles(new URL("app/", PAGE), /./, "")),
    ...(await readFiles(SDK, /^(index\.js|worker\.js|offhand-.*\.(js|wasm))$/, "sdk/")),
  ];
  const app = `app-${idOf(code)}`;
  const cached = [
    ...code.map((file) => ({ ...file, path: `${app}/${file.path}` })),
    ...(await readFiles(PAGE, /\.(svg|png|webmanifest)$/, "")),
    fileOf(MODEL_INDEX, `${JSON.stringify(index, null, 2)}\n`),
  ];
  const html = await readFile(new URL("index.html", PAGE), "utf8");
  const page = fileOf("index.html", html.replaceAll('"app/', `"${app}/`));
  const filesOf = (kernel?: Kernel): Integrities =>
    integrities(cached.filter((file) => kernelOf(file) === kernel));
  const release: Release = {
    id: idOf([...cached, page]),
    app,
    files: filesOf(),
    engines: { simd128: filesOf("simd128"), "relaxed-simd": filesOf("relaxed-simd") },
    gpu: filesOf("webgpu"),
  };
  const worker = await readFile(new URL(SERVICE_WORKER, PAGE), "utf8");
  const declaration = `const RELEASE = ${JSON.stringify(release, null, 2)};\n`;
  return [...cached, page, fileOf(SERVICE_WORKER, declaration + worker)];
}
