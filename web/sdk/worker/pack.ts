import { OffhandError } from "../errors.ts";
import type { LoadProgress, Methods } from "../local/protocol.ts";
import { adapterConfig } from "../sources/adapters.ts";
import { withChecksum } from "../store/checksum.ts";
import {
  type Component,
  type Manifest,
  PACK_FORMAT,
  parseJson,
  partFile,
  totalBytes,
  unavailable,
} from "../store/manifest.ts";
import type { Bytes, Storage } from "../store/storage.ts";
import type { PackSummary } from "../types.ts";
import { createMeter, manifestOf, type Plan, planModel } from "./plan.ts";
import type { Runtime } from "./runtime.ts";

const MANIFEST = "manifest.json";
/** While a run lasts, the parts that are its to remove. A killed run leaves it for the next. */
const PENDING = ".offhand-pack.json";

const jsonBytes = (value: unknown): Bytes => new TextEncoder().encode(`${JSON.stringify(value)}\n`);

async function readJson<Value>(folder: Storage, name: string): Promise<Value | undefined> {
  const bytes = await folder.read(name);
  return bytes && parseJson<Value>(bytes);
}

/** A damaged manifest names what it still can. */
async function manifestParts(folder: Storage): Promise<string[]> {
  const components = [(await readJson<Manifest>(folder, MANIFEST))?.components].flat();
  return components
    .flatMap((each) => each?.parts ?? [])
    .flatMap((part) => (part ? partFile(part) : []));
}

/** The parts of the pack that is there, and of any run that was killed. */
async function earlierParts(folder: Storage): Promise<Set<string>> {
  const pending = [await readJson<string[]>(folder, PENDING)].flat();
  const names = [...(await manifestParts(folder)), ...pending.map(String)];
  return new Set(names.filter((name) => /^[0-9a-f]{64}\.bin$/.test(name)));
}

/** Removes our parts that the manifest no longer names, and what was half written of our files. */
async function tidy(folder: Storage, ours: ReadonlySet<string>): Promise<void> {
  const needed = new Set(await manifestParts(folder));
  const written = new Set([MANIFEST, PENDING, ...ours, ...needed]);
  const isLeftOver = (name: string): boolean =>
    ours.has(name) ? !needed.has(name) : written.has(/^(.+)\.\w+\.partial$/.exec(name)?.[1] ?? "");
  await Promise.all((await folder.names()).filter(isLeftOver).map(folder.remove));
  await folder.remove(PENDING);
}

/** A model that has a reader decides with it, and would pass over a T5's decisions adapter. */
function refuseIdleAdapter({ model, tasks, readers }: Plan): void {
  const idle = model.readers
    .filter((reader) => !readers.includes(reader))
    .map(({ component }) => adapterConfig(component))
    .find((config) => config?.role === "decisions");
  if (!idle || !tasks.includes("evaluate")) return;
  throw unavailable(
    "adapter_base",
    `"${model.name}" does not decide with ${idle.base?.repo ?? "this adapter's base"}, so a ` +
      'decisions adapter for it would change nothing. For Flan-T5, pack "standard-1" instead.',
  );
}

/** The manifest goes last, so the folder holds the old pack or the new one at every moment. */
export async function writePack(
  runtime: Runtime,
  request: Methods["pack"]["args"],
  emit: (progress: LoadProgress) => void,
): Promise<PackSummary> {
  const out = request.out.startsWith("file:") ? runtime.folder?.(request.out) : undefined;
  if (!out) throw unavailable("unwritable", "A pack is written to a folder on this machine.");
  const { path, storage: folder } = out;
  const unwritable = (error: Error): never => {
    throw unavailable("unwritable", `${path} cannot be written: ${error.message}`);
  };
  const existing = await folder.read(MANIFEST).catch(unwritable);
  if (existing && parseJson<Manifest>(existing)?.format !== PACK_FORMAT) {
    throw unavailable(
      "unwritable",
      `${path} holds a ${MANIFEST} that is not a pack's. Choose another folder.`,
    );
  }

  const plan = await planModel(runtime, { ...request, refresh: true, neverOutdated: true });
  const { model } = plan;
  refuseIdleAdapter(plan);
  if (request.bits && model.isPack) {
    const message = `${model.name} is already a pack. To change its bits, pack its source again.`;
    throw new OffhandError("invalid_request", message, { reason: "invalid_options" });
  }
  const meter = createMeter(model.readers, emit);
  const components: Component[] = [];
  const ours = await earlierParts(folder).catch(unwritable);
  try {
    for (const reader of model.readers) {
      const component: Component = { ...reader.component, parts: [] };
      for await (const { part, bytes } of reader.read(meter)) {
        if (!(await folder.has(partFile(part)))) ours.add(partFile(part));
        await folder.write(PENDING, jsonBytes([...ours])).catch(unwritable);
        await folder.write(partFile(part), bytes).catch(unwritable);
        component.parts.push(part);
      }
      components.push(component);
    }
    const manifest = await withChecksum(runtime, manifestOf(model, components));
    await folder.write(MANIFEST, jsonBytes(manifest)).catch(unwritable);
  } finally {
    await tidy(folder, ours).catch(() => {});
  }
  const parts = components.flatMap((component) => component.parts);
  return { model: model.name, out: path, bytes: totalBytes(parts), parts: parts.length };
}
