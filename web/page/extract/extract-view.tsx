import "./extract.css";
import type { VNode } from "preact";
import type { Snippet } from "../code/snippet.ts";
import { Failure } from "../engine/outcome.tsx";
import { RunControls } from "../engine/run-controls.tsx";
import { CodeButton, DefinitionField } from "../forms/parts.tsx";
import { TemplateBar } from "../templates/template-bar.tsx";
import { TextField } from "../ui/field.tsx";
import { plural } from "../ui/format.ts";
import { useSubmitKey } from "../ui/shortcut.ts";
import { view } from "../ui/views.ts";
import { extract, extracted, requestKey, route, runner, schema, text } from "./extraction.ts";
import { RecordView } from "./record.tsx";

function snippet(): Snippet | undefined {
  const reading = schema.reading.value;
  if (reading.problem) return undefined;
  const request = { text: text.value, schema: reading.value, routing: route.routing.value };
  const use = "console.log(JSON.stringify({ value, missing, fields }, null, 2));";
  return { task: "extract", request, takes: "value, missing, fields", use };
}

function status(stale: boolean): string {
  const missing = extracted.value?.response.missing.length;
  if (runner.busy.value) return "Reading…";
  if (runner.failure.value) return "No record";
  if (missing === undefined) return "Not read yet";
  if (stale) return "Out of date";
  return missing > 0 ? `Up to date, with ${plural(missing, "field")} missing` : "Up to date";
}

function Result(): VNode {
  const last = extracted.value;
  const failed = runner.failure.value;
  const stale = last !== undefined && last.requestKey !== requestKey.value;
  const tone = last?.response.provenance.remote ? "leaves-device" : "";
  return (
    <section class={`card results ${stale ? "stale" : tone}`} aria-label="Record">
      <div class="row">
        <h2>Record</h2>
        <span class="hint grow" role="status">
          {status(stale)}
        </span>
        <CodeButton snippet={snippet()} route={route} />
      </div>
      {failed && <Failure error={failed.error} />}
      {last ? (
        <RecordView extracted={last} />
      ) : (
        <p class="record hint">
          Each field will be listed here, with its source marked in the text.
        </p>
      )}
    </section>
  );
}

export function ExtractView(): VNode | null {
  const active = view.value === "extract";
  useSubmitKey(active, extract);
  if (!active) return null;
  return (
    <div class="workbench">
      <div class="stack">
        <section class="card stack" aria-label="Request">
          <div class="stack tight">
            <h2>Text</h2>
            <TextField
              label="Text to read"
              hideLabel
              rows={4}
              class="prose"
              placeholder="Paste a message or a paragraph"
              value={text.value}
              onInput={(typed) => {
                text.value = typed;
              }}
            />
          </div>
          <RunControls route={route} runner={runner} onRun={extract} active />
        </section>
        <Result />
      </div>
      <section class="stack" aria-label="Schema">
        <TemplateBar editor={schema.editor} />
        <DefinitionField
          definition={schema}
          label="Schema as JSON"
          hint="A JSON Schema. The model reads each field's name and description."
        />
      </section>
    </div>
  );
}
