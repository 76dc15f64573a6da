import { OffhandError } from "../errors.ts";
import type { TaskName } from "../types.ts";

export const PACK_FORMAT = "offhand-pack";
export const PACK_VERSION = 1;
/** The size that parts are cut to. */
export const PART_BYTES = 8 << 20;
/** The largest that is read, and the most that every usual static host accepts. */
const MOST_PART_BYTES = 25 << 20;

export const TASKS: readonly TaskName[] = ["evaluate", "embed", "generate", "call", "extract"];
export const A_TASK_LIST = `a list of one or more of ${TASKS.join(", ")}`;

export const isTaskList = (tasks: unknown): boolean =>
  Array.isArray(tasks) && tasks.length > 0 && tasks.every((task) => TASKS.includes(task));

export interface Part {
  sha256: string;
  bytes: number;
}

export interface Source {
  repo?: string;
  commit?: string;
  /** The subfolder or the file within `repo`. */
  path?: string;
  licence: string;
  files?: Record<string, Part>;
  /** The model that this one, a LoRA, was merged into. */
  base?: Source;
}

export interface Component {
  source: Source;
  settings: object;
  /** Only the engine looks inside. */
  model: object;
  parts: Part[];
}

export interface Manifest {
  format: typeof PACK_FORMAT;
  version: typeof PACK_VERSION;
  name: string;
  /** What it offers, if that is less than its components can do. */
  tasks?: TaskName[];
  components: Component[];
}

export const partFile = (part: Part): string => `${part.sha256}.bin`;

export const totalBytes = (items: readonly { bytes: number }[]): number =>
  items.reduce((sum, { bytes }) => sum + bytes, 0);

export function unavailable(reason: string, message: string, figures: object = {}): OffhandError {
  return new OffhandError("model_unavailable", message, { reason, ...figures });
}

export function parseJson<Value>(bytes: Uint8Array): Value | undefined {
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    return undefined;
  }
}

function isPart(part: Partial<Part> | null): boolean {
  const { sha256, bytes = 0 } = part ?? {};
  const named = typeof sha256 === "string" && /^[0-9a-f]{64}$/.test(sha256);
  return named && Number.isInteger(bytes) && bytes > 0 && bytes <= MOST_PART_BYTES;
}

/** Checks what is needed to fetch a pack. The engine checks the rest. */
export function parseManifest(bytes: Uint8Array, where: string): Manifest {
  const manifest = parseJson<Partial<Manifest>>(bytes);
  if (manifest?.format !== PACK_FORMAT) {
    throw unavailable("bad_manifest", `${where} is not a whole manifest of an Offhand pack.`);
  }
  if (manifest.version !== PACK_VERSION) {
    throw unavailable(
      "pack_version",
      `${where} is a pack of version ${manifest.version}, and this Offhand reads version ` +
        `${PACK_VERSION}. Make it again with \`offhand pack\`, or update Offhand.`,
    );
  }
  const { name, components, tasks } = manifest;
  const isComponent = (component: Partial<Component> | null): boolean =>
    typeof component?.source?.licence === "string" &&
    Array.isArray(component.parts) &&
    component.parts.every(isPart);
  if (typeof name !== "string" || !Array.isArray(components) || !components.every(isComponent)) {
    const needs = "a name, and components with a licence and parts of at most 25 MiB";
    throw unavailable("bad_manifest", `${where} is damaged: it needs ${needs}.`);
  }
  if (tasks !== undefined && !isTaskList(tasks)) {
    throw unavailable("bad_manifest", `${where} is damaged: its tasks must be ${A_TASK_LIST}.`);
  }
  return manifest as Manifest;
}
