import { computed } from "@preact/signals";
import type { Tool } from "../../sdk/index.ts";
import { type FormTemplate, TOOL_STARTERS } from "../../toolkit/templates/index.ts";
import { Definition } from "../forms/definition.ts";
import { outlineTools } from "../forms/schema.ts";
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
export const threshold = tabSignal("threshold", 0.6);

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

export const tools = new Definition(toolEditor, "tools", (offhand, tools: Tool[]) =>
  offhand.call({ query: "", tools }),
);

export const outlines = computed(() => {
  const reading = tools.reading.value;
  return reading.problem ? [] : outlineTools(reading.value);
});
