import type { VNode } from "preact";
import type { BackendCapabilities } from "../../sdk/index.ts";
import { TechnicalDetails } from "../engine/outcome.tsx";
import { connected } from "../engine/session.ts";
import { generatorCapabilities } from "../generate/generator.ts";
import { offlineReady, reload, reloadOffer } from "../offline/register.ts";
import { Button } from "../ui/button.tsx";
import { plural } from "../ui/format.ts";
import { view } from "../ui/views.ts";

const TIERS = { simd128: "SIMD128", "relaxed-simd": "Relaxed SIMD" };

function EngineNote({ engine }: { engine: BackendCapabilities }): VNode {
  const { kernel = "simd128", kernel_reason, threads = 1, threads_reason } = engine;
  if (kernel === "webgpu") return <p>WebGPU</p>;
  const summary = `${TIERS[kernel]}, ${plural(threads, "thread")}`;
  if (!kernel_reason && !threads_reason) return <p>{summary}</p>;
  return (
    <details>
      <summary>{summary}</summary>
      {kernel_reason && <p>The model runs on the processor here, not on a graphics card.</p>}
      {threads_reason && (
        <p>The model can use only one processor core here. The answers are the same, but slower.</p>
      )}
      <TechnicalDetails>
        {[kernel_reason, threads_reason].filter(Boolean).join(" ")}
      </TechnicalDetails>
    </details>
  );
}

export function Footer(): VNode {
  const engine =
    view.value === "generate"
      ? generatorCapabilities.value
      : connected.value.find(({ remote }) => !remote);
  return (
    <footer class="colophon frame">
      <p>A well-formed answer is not always a right one. Check your questions on real examples.</p>
      {reloadOffer.value === "threads" && (
        <Button kind="quiet" onClick={reload}>
          Reload to use more cores
        </Button>
      )}
      {engine && <EngineNote engine={engine} />}
      {offlineReady.value && <p>Opens offline</p>}
    </footer>
  );
}
