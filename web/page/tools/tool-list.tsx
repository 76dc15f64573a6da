import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import {
  childPointer,
  listOf,
  propertiesOf,
  schemaAt,
  type ToolOutline,
} from "../../sdk/wording/outline.ts";
import { describeArgument } from "../../sdk/wording/questions.ts";
import { DefinitionField, FieldName } from "../forms/parts.tsx";
import { Segmented } from "../ui/field.tsx";
import { formatCount, plural } from "../ui/format.ts";
import { tabSignal } from "../ui/tab-signal.ts";
import { outlines, tools } from "./draft.ts";

const MOST_LISTED = 50;
const LAYOUTS = [
  { value: "list", label: "List" },
  { value: "json", label: "Edit JSON" },
] as const;

const layout = tabSignal<"list" | "json">("tool-layout", "list");

function ToolEntry({ tool }: { tool: ToolOutline }): VNode {
  const schema = schemaAt(tool.parameters, []);
  return (
    <li class="tool">
      <p>
        <strong class="mono">{tool.name}</strong> <span class="hint">{tool.description}</span>
      </p>
      {[...propertiesOf(schema).keys()].map((name) => (
        <p key={name} class="parameter hint">
          <FieldName pointer={childPointer("", name)} />
          <span>
            {describeArgument(tool.parameters, [name])}
            {!listOf(schema.required).includes(name) && " (optional)"}
          </span>
        </p>
      ))}
    </li>
  );
}

export function ToolList(): VNode {
  const listed = outlines.value;
  const broken = tools.problem.value !== undefined;
  // A problem is shown at its place, and the editor stays when the problem goes.
  useEffect(() => {
    if (broken) layout.value = "json";
  }, [broken]);
  const shown = broken ? "json" : layout.value;
  return (
    <div class="card stack tight">
      <div class="row spread">
        <h3>{tools.reading.value.problem ? "Tools" : plural(listed.length, "tool")}</h3>
        <Segmented
          label="Show the tools as"
          value={shown}
          options={LAYOUTS}
          disabled={broken}
          onChange={(chosen) => {
            layout.value = chosen;
          }}
        />
      </div>
      {shown === "json" ? (
        <DefinitionField
          definition={tools}
          label="Tools as JSON"
          hint="One {name, description, parameters}, or a list of them. OpenAI's and Anthropic's tools, and an MCP server's list, work as they come."
        />
      ) : (
        <ul class="entries plain-list">
          {listed.slice(0, MOST_LISTED).map((tool, index) => (
            <ToolEntry key={index} tool={tool} />
          ))}
          {listed.length > MOST_LISTED && (
            <li class="hint">And {formatCount(listed.length - MOST_LISTED)} more.</li>
          )}
        </ul>
      )}
    </div>
  );
}
