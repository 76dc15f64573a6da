import { computed, signal } from "@preact/signals";
import type { ExtractRequest, ExtractResponse, Schema } from "../../sdk/index.ts";
import { type FormTemplate, SCHEMA_STARTERS } from "../../toolkit/templates/index.ts";
import { Route } from "../engine/route.ts";
import { Runner } from "../engine/runner.ts";
import { client } from "../engine/session.ts";
import { conventions } from "../forms/conventions.ts";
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

export const schema = new Definition(schemaEditor, {
  field: "schema",
  check: (offhand, schema: Schema) => offhand.extract({ text: "", schema }),
});

export interface Extracted {
  request: ExtractRequest;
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
  runner.stop();
  extracted.value = undefined;
});

export function extract(): Promise<void> {
  const asked = { text: text.value, ...conventions(), routing: route.routing.value };
  const key = requestKey.value;
  return runner.run(async (signal) => {
    if (!asked.text.trim()) throw new Error("Type or paste a text first.");
    await schema.use(async (schema: Schema) => {
      await route.prepare(signal);
      const request = { ...asked, schema };
      const response = await client.extract(request, { signal });
      signal.throwIfAborted();
      extracted.value = { request, requestKey: key, response };
    });
  });
}
