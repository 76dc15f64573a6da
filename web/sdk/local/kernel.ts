import { OffhandError } from "../errors.ts";
import type { FileOptions, KernelTier, ModelOptions } from "../types.ts";
import type { Host } from "./host.ts";
import type { Binaries, EngineFile } from "./protocol.ts";

const BIT_SELECT = [0xfd, 0x52];
const RELAXED_DOT_PRODUCT = [0xfd, 0x93, 0x02];

/** Whether a function that applies this three-operand vector instruction is valid here. */
function accepts(instruction: number[]): boolean {
  const zeroVector = [0x41, 0, 0xfd, 0x0f];
  const body = [0, ...zeroVector, ...zeroVector, ...zeroVector, ...instruction, 0x0b];
  const header = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];
  const signature = [1, 5, 1, 0x60, 0, 1, 0x7b, 3, 2, 1, 0];
  const code = [10, body.length + 2, 1, body.length, ...body];
  return globalThis.WebAssembly?.validate(new Uint8Array([...header, ...signature, ...code]));
}

export const hasRelaxedSimd = (): boolean => accepts(RELAXED_DOT_PRODUCT);

function unsupported(message: string): OffhandError {
  return new OffhandError("backend_failed", message, { reason: "unsupported_runtime" });
}

export function chooseKernel(host: Host, wanted?: ModelOptions["kernel"]): KernelTier {
  if (!accepts(BIT_SELECT)) {
    throw unsupported("Offhand needs WebAssembly SIMD: Chrome 95, Firefox 114 or Safari 16.4.");
  }
  if (wanted === "simd128") return wanted;
  if (!hasRelaxedSimd()) host.enableRelaxedSimd?.();
  if (hasRelaxedSimd()) return "relaxed-simd";
  if (wanted === "relaxed-simd")
    throw unsupported("This browser has no relaxed SIMD. Leave `kernel` unset.");
  return "simd128";
}

export function locateBinaries(host: Host, kernel: KernelTier, files: FileOptions): Binaries {
  const locate = (name: EngineFile): string => {
    if (!files.wasmUrl) return host.wasmUrl(name).href;
    const folder = host.locate(files.wasmUrl);
    folder.pathname = folder.pathname.replace(/\/?$/, `/${name}`);
    return folder.href;
  };
  return {
    single: locate(`offhand-${kernel}.wasm`),
    threads: locate(`offhand-${kernel}-threads.wasm`),
    converter: locate("offhand-converter.wasm"),
    webgpu: locate("offhand-webgpu.js"),
  };
}
