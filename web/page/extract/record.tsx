import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { outlineOf, pointerSteps, propertiesOf } from "../../sdk/wording/outline.ts";
import { Provenance } from "../engine/outcome.tsx";
import { Abridged, Confidence, FieldName, Losses, OriginNote } from "../forms/parts.tsx";
import { isDoubtful, showValue } from "../forms/values.ts";
import { Badge } from "../ui/feedback.tsx";
import type { Extracted } from "./extraction.ts";
import { cutAtSources, type FoundField, type Piece } from "./fields.ts";

/** The numbers are drawn by the style sheet, so that copying the text gives only the text. */
function Source({ pieces, picked }: { pieces: readonly Piece[]; picked?: number }): VNode {
  return (
    <p class="source" dir="auto">
      {pieces.map(({ text, within, ending }, index) =>
        within.length === 0 ? (
          text
        ) : (
          <mark
            key={index}
            class={picked && within.includes(picked) ? "picked" : undefined}
            data-shared={within.length > 1 || undefined}
            data-ending={ending.join(",") || undefined}
          >
            {text}
          </mark>
        ),
      )}
    </p>
  );
}

interface FieldRowProps {
  field: FoundField;
  text: string;
  remote: boolean;
  onPoint: (number: number | undefined) => void;
}

function FieldRow({ field, text, remote, onPoint }: FieldRowProps): VNode {
  const { number, pointer, value, origin, span, confidence } = field;
  const source = span ? text.slice(...span) : "";
  const shown = typeof value === "string" ? value : showValue(value, span ? source : text);
  return (
    <tr onPointerEnter={() => onPoint(number)} onPointerLeave={() => onPoint(undefined)}>
      <th scope="row">
        <span class="field-number">{number}</span>
        <FieldName pointer={pointer} />
      </th>
      <td>
        <bdi class="field-value">{shown}</bdi>
        {source && source !== shown && (
          <span class="hint">
            {" "}
            from “<bdi>{source}</bdi>”
          </span>
        )}{" "}
        {isDoubtful(confidence, remote) && <Badge tone="error">doubtful</Badge>}
        {origin !== "read" && <OriginNote origin={origin} />}
      </td>
      <td>{confidence !== undefined && <Confidence share={confidence} remote={remote} />}</td>
    </tr>
  );
}

/** The record's own optional fields that it does not have. */
function leftOut({ request: { schema }, response }: Extracted): string[] {
  const { value, missing, dropped = [] } = response;
  const pointers = [...missing, ...dropped.map(({ pointer }) => pointer)];
  const reported = new Set(pointers.map((pointer) => pointerSteps(pointer)[0]));
  return [...propertiesOf(outlineOf(schema)).keys()].filter(
    (name) => !reported.has(name) && !Object.hasOwn(Object(value), name),
  );
}

interface RecordProps {
  extracted: Extracted;
  fields: readonly FoundField[];
}

export function RecordView({ extracted, fields }: RecordProps): VNode {
  const { response } = extracted;
  const { text } = extracted.request;
  const [picked, setPicked] = useState<number>();
  const pieces = useMemo(() => cutAtSources(text, fields), [text, fields]);
  const { remote } = response.provenance;
  const optional = leftOut(extracted);
  return (
    <>
      <div class="record stack tight">
        <Source pieces={pieces} picked={picked} />
        <table class="table fields">
          <thead>
            <tr>
              <th scope="col">Field</th>
              <th scope="col">Value</th>
              <th scope="col" class="confidence-heading">
                Confidence
              </th>
            </tr>
          </thead>
          <tbody>
            {fields.map((field) => (
              <FieldRow key={field.pointer} {...{ field, text, remote }} onPoint={setPicked} />
            ))}
            {response.missing.map((pointer) => (
              <tr key={pointer}>
                <th scope="row">
                  <span class="field-number" />
                  <FieldName pointer={pointer} />
                </th>
                <td colSpan={2}>
                  <Badge tone="error">missing</Badge>{" "}
                  <span class="hint">Required, and not found in the text</span>
                </td>
              </tr>
            ))}
          </tbody>
        </table>
        {optional.length > 0 && (
          <p class="hint">
            Optional, and not found: <code>{optional.join(", ")}</code>
          </p>
        )}
        <Losses dropped={response.dropped} />
        <Abridged pointers={response.abridged} />
        <div class="row">
          <span class="hint grow">
            {response.missing.length > 0
              ? "Confidence that the text gives this, and no more"
              : "Confidence that the whole record is right"}
          </span>
          <Confidence share={response.confidence} remote={remote} />
        </div>
        <details>
          <summary>As JSON</summary>
          <pre class="record-json">{JSON.stringify(response.value, null, 2)}</pre>
        </details>
      </div>
      <Provenance response={response} />
    </>
  );
}
