import "./extract.css";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Snippet } from "../code/snippet.ts";
import { Failure } from "../engine/outcome.tsx";
import { RunControls } from "../engine/run-controls.tsx";
import { CONVENTIONS_NOTE, conventions } from "../forms/conventions.ts";
import { CodeButton, DefinitionField } from "../forms/parts.tsx";
import { TemplateBar } from "../templates/template-bar.tsx";
import { TextField } from "../ui/field.tsx";
import { useSubmitKey } from "../ui/shortcut.ts";
import { view } from "../ui/views.ts";
import {
  type Extracted,
  extract,
  extracted,
  requestKey,
  route,
  runner,
  schema,
  text,
} from "./extraction.ts";
import { doubtsAbout, foundFields } from "./fields.ts";
import { RecordView } from "./record.tsx";

/** The request behind the record that is shown, or else the one that the button would send. */
function snippet(shown: Extracted | undefined): Snippet | undefined {
  const reading = schema.reading.value;
  if (reading.problem || !text.value.trim()) return undefined;
  const request = shown?.request ?? {
    text: text.value,
    ...conventions(),
    routing: route.routing.value,
    schema: reading.value,
  };
  const takes = "value, missing, dropped, confidence, fields";
  const use = `${CONVENTIONS_NOTE}\nconsole.log(JSON.stringify({ ${takes} }, null, 2));`;
  return { task: "extract", request, takes, use };
}

function Status({ stale, doubts }: { stale: boolean; doubts?: string[] }): VNode | string {
  if (runner.busy.value) return "Reading…";
  if (runner.failure.value) return "No record";
  if (!doubts) return "Not read yet";
  if (stale) return "Out of date";
  if (doubts.length === 0) return "Up to date";
  return <strong class="problem">Check it: {doubts.join(", ")}</strong>;
}

function Result(): VNode {
  const last = extracted.value;
  const fields = useMemo(() => (last ? foundFields(last) : []), [last]);
  const failed = runner.failure.value;
  const stale = last !== undefined && last.requestKey !== requestKey.value;
  const tone = last?.response.provenance.remote ? "leaves-device" : "";
  return (
    <section class={`card results ${stale ? "stale" : tone}`} aria-label="Record">
      <div class="row record-heading">
        <h2>Record</h2>
        <span class="hint grow" role="status">
          <Status stale={stale} doubts={last && doubtsAbout(last, fields)} />
        </span>
        <CodeButton snippet={snippet(stale ? undefined : last)} route={route} />
      </div>
      {failed && <Failure error={failed.error} />}
      {last ? (
        <RecordView extracted={last} fields={fields} />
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
