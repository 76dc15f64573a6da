import { invalidFields, type OffhandError } from "../errors.ts";
import { A_TASK_LIST, isTaskList } from "../store/manifest.ts";
import { isPreset } from "../store/presets.ts";
import type { FieldProblem, FileOptions, KernelTier, ModelOptions } from "../types.ts";
import type { Host } from "./host.ts";
import { chooseKernel, locateBinaries } from "./kernel.ts";
import type { ModelRequest } from "./protocol.ts";

export type LocalOptions = ModelOptions & FileOptions & { model: string | URL };

const MAX_THREADS = 64;
const KERNELS: unknown[] = ["webgpu", "cpu", "relaxed-simd", "simd128"];

type Rule = [isValid: (value: unknown) => boolean, expected: string];

const whole = (most: number) => (value: unknown) =>
  Number.isInteger(value) && Number(value) >= 1 && Number(value) <= most;
const isBoolean = (value: unknown): boolean => typeof value === "boolean";
const isPlace = (value: unknown): boolean =>
  value instanceof URL || (typeof value === "string" && value.trim() !== "");

const RULES: Record<keyof LocalOptions, Rule> = {
  model: [isPlace, "a preset's name, hf:owner/name, a URL or a path"],
  base: [isPlace, "hf:owner/name, a URL or a path"],
  tasks: [isTaskList, A_TASK_LIST],
  threads: [whole(MAX_THREADS), `a whole number from 1 to ${MAX_THREADS}`],
  contextLength: [whole(2 ** 24), "a positive whole number of tokens"],
  maxMemory: [(bytes) => typeof bytes === "number" && bytes > 0, "a positive number of bytes"],
  kernel: [(name) => KERNELS.includes(name), `one of ${KERNELS.join(", ")}`],
  convert: [isBoolean, "true or false"],
  refresh: [isBoolean, "true or false"],
  workerUrl: [isPlace, "a URL"],
  wasmUrl: [isPlace, "a URL"],
};

export function invalidOptions(fields: FieldProblem[]): OffhandError {
  return invalidFields("invalid_options", fields);
}

/** `pointer` is where these options lie within those given to `load`. */
export function optionProblems(options: LocalOptions, pointer = ""): FieldProblem[] {
  return Object.entries(RULES).flatMap(([name, [isValid, expected]]) => {
    const value = options[name as keyof LocalOptions];
    const fine = (value === undefined && name !== "model") || isValid(value);
    return fine ? [] : [{ pointer: `${pointer}/${name}`, message: `This must be ${expected}.` }];
  });
}

/** A preset's name, `hf:` and `recipe:` stay as they are. Any other place becomes an absolute URL. */
export function resolveModel(host: Host, model: string | URL, pointer = "/model"): string {
  const isName = (text: string): boolean => /^(hf|recipe):/.test(text) || isPreset(text);
  if (typeof model === "string" && isName(model)) return model;
  try {
    const url = host.locate(model);
    // A stray percent sign passes as a URL, but names no file.
    decodeURIComponent(url.pathname);
    return url.href;
  } catch {
    throw invalidOptions([{ pointer, message: "This is not a valid URL." }]);
  }
}

export function modelRequest(
  host: Host,
  options: LocalOptions,
): ModelRequest & { kernel: KernelTier } {
  const { tasks, contextLength, maxMemory, refresh, convert = host.convertsByDefault } = options;
  const kernel = chooseKernel(host, options.kernel);
  const model = resolveModel(host, options.model);
  const binaries = locateBinaries(host, kernel, options);
  return {
    model,
    base: options.base && resolveModel(host, options.base, "/base"),
    tasks: tasks && [...tasks],
    contextLength,
    maxMemory,
    refresh,
    convert,
    kernel,
    binaries,
  };
}
