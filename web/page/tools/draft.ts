import { computed } from "@preact/signals";
import type { Tool } from "../../sdk/index.ts";
import { isObject, outlineTools, valueAt } from "../../sdk/wording/outline.ts";
import { type FormTemplate, TOOL_STARTERS } from "../../toolkit/templates/index.ts";
import { asItIs, Definition, type Unwrapped } from "../forms/definition.ts";
import { DOUBTFUL } from "../forms/values.ts";
import { Editor } from "../templates/editor.ts";
import { tabSignal } from "../ui/tab-signal.ts";

const BLANK_TOOLS = `[
  {
    "name": "get_weather",
    "description": "Get the weather in a city",
    "parameters": {
      "type": "object",
      "properties": { "city": { "type": "string" } },
      "required": ["city"]
    }
  }
]`;

export const query = tabSignal("query", TOOL_STARTERS[0].sample);
/** A call that is less confident than this waits for the user's word. */
export const threshold = tabSignal("threshold", DOUBTFUL);

export const toolEditor = new Editor<FormTemplate>("tools", {
  view: "tools",
  title: "Tools",
  these: "these tools",
  starters: TOOL_STARTERS,
  blank: { kind: "call", name: "Untitled", description: "", json: BLANK_TOOLS },
  text: () => query.value,
  setText: (sample) => {
    query.value = sample;
  },
});

/** Where MCP's `tools/list` has them, without and with its JSON-RPC envelope. */
const WRAPPERS = [["tools"], ["result", "tools"]];

function unwrap(json: unknown): Unwrapped {
  if (!isObject(json)) return asItIs(json);
  const path = WRAPPERS.find((steps) => valueAt(json, steps) !== undefined);
  if (path) return { value: valueAt(json, path), inJson: (steps) => [...path, ...steps] };
  return { value: [json], inJson: (steps) => steps.slice(1) };
}

export const tools = new Definition(toolEditor, {
  field: "tools",
  check: (offhand, tools: Tool[]) => offhand.call({ query: "", tools }),
  unwrap,
});

export const outlines = computed(() => {
  const reading = tools.reading.value;
  return reading.problem ? [] : outlineTools(reading.value);
});
