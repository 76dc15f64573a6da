import type { VNode } from "preact";
import type { BackendCapabilities } from "../../sdk/index.ts";
import { TechnicalDetails } from "../engine/outcome.tsx";
import { connected } from "../engine/session.ts";
import { generatorCapabilities } from "../generate/generator.ts";
import { offlineReady, reload, reloadOffer } from "../offline/register.ts";
import { Button } from "../ui/button.tsx";
import { plural } from "../ui/format.ts";
import { view } from "../ui/views.ts";

const KERNELS = { simd128: "SIMD128", "relaxed-simd": "Relaxed SIMD", webgpu: "WebGPU" };

function EngineNote({ engine }: { engine: BackendCapabilities }): VNode {
  const { kernel = "simd128", threads = 1, threads_reason } = engine;
  const summary = `${KERNELS[kernel]}, ${plural(threads, "thread")}`;
  if (!threads_reason) return <p>{summary}</p>;
  return (
    <details>
      <summary>{summary}</summary>
      <p>The model can use only one processor core here. The answers are the same, but slower.</p>
      <TechnicalDetails>{threads_reason}</TechnicalDetails>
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
