import { SOFTWARE } from "../../../web/sdk/worker/choose-gpu.ts";
import { describeGpu } from "../../../web/sdk/worker/gpu-verdicts.ts";

export interface Adapter {
  name: string;
  /** It runs on the CPU, and so shows correctness and not speed. */
  software: boolean;
  features: string[];
}

/** The one that every contender asks for, or null if the browser offers none. */
export async function describe(): Promise<Adapter | null> {
  const adapter = await navigator.gpu?.requestAdapter({ powerPreference: "high-performance" });
  if (!adapter) return null;
  const name = describeGpu(adapter).trim() || "unnamed";
  const software = adapter.info?.isFallbackAdapter || SOFTWARE.test(name);
  return { name, software, features: [...adapter.features].sort() };
}
