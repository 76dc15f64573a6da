import { computed, signal } from "@preact/signals";
import type { ExtractResponse, Schema } from "../../sdk/index.ts";
import { type FormTemplate, SCHEMA_STARTERS } from "../../toolkit/templates/index.ts";
import { Route } from "../engine/route.ts";
import { Runner } from "../engine/runner.ts";
import { client } from "../engine/session.ts";
import { Definition } from "../forms/definition.ts";
import { Editor } from "../templates/editor.ts";
import { tabSignal } from "../ui/tab-signal.ts";

const BLANK_SCHEMA = `{
  "type": "object",
  "properties": {
    "name": { "type": "string", "description": "The person's name" }
  },
  "required": ["name"]
}`;

export const text = tabSignal("extract-text", SCHEMA_STARTERS[0].sample);

export const schemaEditor = new Editor<FormTemplate>("schema", {
  view: "extract",
  title: "Schema",
  these: "this schema",
  starters: SCHEMA_STARTERS,
  blank: { kind: "extract", name: "Untitled", description: "", json: BLANK_SCHEMA },
  text: () => text.value,
  setText: (sample) => {
    text.value = sample;
  },
});

export const schema = new Definition(schemaEditor, "schema", (offhand, schema: Schema) =>
  offhand.extract({ text: "", schema }),
);

export interface Extracted {
  text: string;
  schema: Schema;
  requestKey: string;
  response: ExtractResponse;
}

export const route = new Route("extract");
export const requestKey = computed(() =>
  JSON.stringify([text.value, schema.text.value, route.routing.value]),
);
export const runner = new Runner(() => requestKey.value);
export const extracted = signal<Extracted | undefined>(undefined);

schemaEditor.onOpen(() => {
  extracted.value = undefined;
});

export function extract(): Promise<void> {
  const asked = { text: text.value, requestKey: requestKey.value };
  const routing = route.routing.value;
  return runner.run((signal) =>
    schema.use(async (schema: Schema) => {
      await route.prepare(signal);
      const response = await client.extract({ text: asked.text, schema, routing }, { signal });
      extracted.value = { ...asked, schema, response };
    }),
  );
}
