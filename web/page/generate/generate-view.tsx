import "./generate.css";
import type { VNode } from "preact";
import { TextField } from "../ui/field.tsx";
import { useSubmitKey } from "../ui/shortcut.ts";
import { useStickyColumn } from "../ui/sticky-column.ts";
import { view } from "../ui/views.ts";
import { generate } from "./generator.ts";
import { ModelControls } from "./model-controls.tsx";
import { OutputCard } from "./output.tsx";
import { bind, SamplingSettings, ShapeSettings } from "./settings.tsx";

export function GenerateView(): VNode {
  const column = useStickyColumn();
  useSubmitKey(view.value === "generate", generate);
  return (
    <div class="workbench">
      <div class="stack sticky-column" ref={column}>
        <section class="card stack" aria-label="Request">
          <div class="stack tight">
            <h2>Prompt</h2>
            <TextField label="Prompt" hideLabel rows={3} class="prose" {...bind("prompt")} />
            <TextField
              label="System prompt"
              hideLabel
              rows={1}
              class="instructions small"
              placeholder="System prompt (optional)"
              {...bind("system")}
            />
          </div>
          <ModelControls />
        </section>
        <OutputCard />
      </div>
      <div class="stack">
        <ShapeSettings />
        <SamplingSettings />
      </div>
    </div>
  );
}
