import type { VNode } from "preact";
import type { Eligibility } from "../../sdk/index.ts";
import { Segmented, TextField } from "../ui/field.tsx";
import { formatCount } from "../ui/format.ts";
import { JsonField } from "../ui/json-field.tsx";
import { patch } from "../ui/tab-signal.ts";
import { state, stateInput } from "./draft.ts";

const FORMATS = [
  { value: "text", label: "Text" },
  { value: "json", label: "JSON" },
] as const;

/** The tokens that a model reads at once. Past them, or a few times as much work, there is a wait. */
const LONG = 512;

interface StateFieldProps {
  problems: readonly string[];
  verdict?: Eligibility;
}

export function StateField({ problems, verdict }: StateFieldProps): VNode {
  const { format, text } = stateInput.value;
  const { tokens, limit, work, work_limit } = verdict ?? {};
  const marked = text.trim() ? state.value.problem : undefined;
  const field = {
    label: "Text to ask about",
    hideLabel: true,
    value: text,
    problems: marked ? [] : problems,
    onInput: (text: string): void => patch(stateInput, { text }),
  };
  return (
    <div class="stack tight">
      <div class="row">
        <h2 class="grow">Text</h2>
        {tokens !== undefined && limit !== undefined && (
          <span class="hint number">
            {formatCount(tokens)} of {formatCount(limit)} tokens
          </span>
        )}
        <Segmented
          label="Format of the text"
          value={format}
          options={FORMATS}
          onChange={(format) => patch(stateInput, { format })}
        />
      </div>
      {format === "json" ? (
        <JsonField {...field} marked={marked} />
      ) : (
        <TextField {...field} rows={3} class="prose" placeholder="Paste a message or a review" />
      )}
      {work !== undefined && work_limit !== undefined && Math.max(tokens ?? 0, work / 4) > LONG && (
        <p class="hint number">
          Total work: {formatCount(work)} tokens through the models, of {formatCount(work_limit)} at
          most. Nothing is cut.
        </p>
      )}
    </div>
  );
}
