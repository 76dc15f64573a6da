/** The engine's imports, as in src/wasm/gpu.cpp. Addresses are in its memory. None throws. */
export interface GpuImports {
  allocate(count: number, halves: number): number;
  write(buffer: number, offset: number, address: number, bytes: number): void;
  submit(address: number): number;
  read(pass: number, address: number): boolean;
  release(id: number): void;
}

export const GPU_IMPORTS = ["allocate", "write", "submit", "read", "release"] as const;

/** How codes are multiplied: by the packed 8-bit instruction, or as floats. */
export type DotProduct = "packed" | "plain";

export interface Gpu extends GpuImports {
  dot: DotProduct;
  /** Why it is closed, as a sentence. From then on it holds nothing, and no pass finishes. */
  readonly fault?: string;
  readonly bytes: number;
  /** Settles when a pass has ended, one way or the other. Undefined if none is running. */
  progress(): Promise<void> | undefined;
  /** Settles once all that was asked of it is done, or `fault` is set. */
  idle(): Promise<void>;
  close(fault: string): void;
}
