import assert from "node:assert/strict";
import { load } from "offhand";
import { lavapipeDriver, reasonToSkip } from "../../scripts/setup/platforms.ts";

process.env.VK_DRIVER_FILES = lavapipeDriver;

export const skip = reasonToSkip("lavapipe");

/** The model on the GPU, on the CPU, and on any more `kernels`. */
export async function loadOnEach(t, model: string, kernels: string[] = []) {
  const all = [];
  for (const kernel of ["webgpu", "relaxed-simd", ...kernels]) {
    const offhand = await load({ model, kernel, threads: 1 });
    t.after(() => offhand.dispose());
    const [local] = (await offhand.capabilities()).backends;
    assert.equal(local.kernel, kernel, local.kernel_reason);
    all.push(offhand);
  }
  return all;
}
