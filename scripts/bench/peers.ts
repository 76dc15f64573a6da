// The peers' packages and models. Each is fetched or made when a case first needs it.
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ensureHubFile, ensureHubFolder } from "../setup/models.ts";
import { cacheDir, root } from "../setup/paths.ts";
import { announce, fillOnce, run } from "../setup/shell.ts";
import { condaPrefix } from "../setup/toolchain.ts";
import type { Browser, Tab } from "./browser.ts";
import type { OnnxOptions } from "./page/onnx.ts";

const EXPORTER = [
  "python=3.12",
  "pytorch-cpu=2.10.0",
  "transformers=5.17.0",
  "onnx=1.21.0",
  "onnxruntime=1.24.2",
];

const benchDir = join(root, "scripts/bench");
const readText = (name: string): string => readFileSync(join(benchDir, name), "utf8");
const pins = JSON.parse(readText("peer-models.json"));

type Precision = "int8" | "float";

/** Paths on disk. */
export interface OnnxModel {
  model: string;
  tokenizer: string;
}

/** Returns each package's version. */
export function ensurePeers(): Record<string, string> {
  fillOnce(join(benchDir, "node_modules"), readText("package-lock.json"), () => {
    announce("Installing the peers");
    run("npm", ["ci", "--ignore-scripts"], { cwd: benchDir });
  });
  return JSON.parse(readText("package.json")).dependencies;
}

export async function miniLmOnnx(): Promise<OnnxModel> {
  return {
    model: await ensureHubFile(pins["minilm-onnx"], "onnx/model_quantized.onnx"),
    tokenizer: await ensureHubFile("all-minilm-l6-v2", "tokenizer.json"),
  };
}

/** `float` is fp32 and fp16. Returns a folder that has the graphs where Transformers.js seeks them. */
function exportOnnx(
  kind: "embedder" | "entailer" | "graph",
  source: string,
  precision: Precision,
): string {
  const folder = join(cacheDir, "bench", `${kind}-${precision}`);
  return fillOnce(folder, [source, ...EXPORTER, readText("export_onnx.py")].join("\n"), () => {
    const python = join(condaPrefix("onnx-export", EXPORTER), "bin", "python");
    announce(`Exporting the ${kind} to ${precision} ONNX`);
    const script = join(benchDir, "export_onnx.py");
    run(python, ["-W", "ignore", script, kind, source, precision, join(folder, "onnx")]);
  });
}

/** Adds what Transformers.js needs beside the graphs. */
function withTokenizer(folder: string, source: string, tokenizerClass: string): string {
  for (const file of ["config.json", "tokenizer.json"]) {
    copyFileSync(join(source, file), join(folder, file));
  }
  const settings = { tokenizer_class: tokenizerClass, pad_token: "[PAD]" };
  writeFileSync(join(folder, "tokenizer_config.json"), JSON.stringify(settings));
  return folder;
}

/** The model that `tiny-1` is made of. */
export async function e5Onnx(): Promise<OnnxModel> {
  const source = await ensureHubFolder("e5-small-v2");
  return {
    model: join(exportOnnx("embedder", source, "int8"), "onnx/model_quantized.onnx"),
    tokenizer: join(source, "tokenizer.json"),
  };
}

/** `standard`'s base, laid out for Transformers.js. Its repository has no int8 file. */
export async function debertaOnnxFolder(precision: Precision): Promise<string> {
  const source = await ensureHubFolder("deberta-v3-base");
  return withTokenizer(exportOnnx("entailer", source, precision), source, "DebertaV2Tokenizer");
}

/** The published fp32 graph, and an fp16 copy of it, laid out for Transformers.js. */
export async function miniLmOnnxFolder(): Promise<string> {
  const graph = await ensureHubFile(pins["minilm-onnx"], "onnx/model.onnx");
  const source = await ensureHubFolder("all-minilm-l6-v2");
  return withTokenizer(exportOnnx("graph", graph, "float"), source, "BertTokenizer");
}

export function onnxOptions(browser: Browser, files: OnnxModel, threads: number): OnnxOptions {
  return {
    model: browser.fileUrl(files.model),
    tokenizer: browser.fileUrl(files.tokenizer),
    threads,
  };
}

export async function openOnnx(
  browser: Browser,
  files: OnnxModel,
  threads: number,
): Promise<Tab<"onnx">> {
  const tab = await browser.newTab("onnx");
  await tab.open(onnxOptions(browser, files, threads));
  return tab;
}
