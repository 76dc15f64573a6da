import type { VNode } from "preact";
import { Checkbox, Segmented, TextField } from "../ui/field.tsx";
import { JsonField } from "../ui/json-field.tsx";
import { patch } from "../ui/tab-signal.ts";
import { type Form, form, NUMBERS, type NumberName } from "./form.ts";
import { messagesFor, schemaProblem } from "./problems.ts";

type TextName = Exclude<keyof Form, "shape" | "surprisal">;

interface Binding {
  value: string;
  problems: string[];
  onInput: (value: string) => void;
}

export function bind(name: TextName): Binding {
  return {
    value: form.value[name],
    problems: messagesFor(name),
    onInput: (value) => patch(form, { [name]: value }),
  };
}

const SHAPES = [
  { value: "text", label: "Free text" },
  { value: "schema", label: "JSON Schema" },
  { value: "regex", label: "Pattern" },
] as const;

const PLACEHOLDERS: Partial<Record<NumberName, string>> = {
  max_tokens: "default",
  temperature: "0",
  seed: "random",
};

function NumberField({ name }: { name: NumberName }): VNode {
  const placeholder = PLACEHOLDERS[name] ?? "off";
  return (
    <TextField
      label={NUMBERS[name]}
      inputMode="decimal"
      placeholder={placeholder}
      {...bind(name)}
    />
  );
}

export function ShapeSettings(): VNode {
  const { shape } = form.value;
  return (
    <section class="card stack" aria-label="Shape">
      <div class="row spread">
        <h2>Shape</h2>
        <Segmented
          label="Shape of the output"
          value={shape}
          options={SHAPES}
          onChange={(shape) => patch(form, { shape })}
        />
      </div>
      {shape === "schema" && (
        <JsonField
          label="Schema"
          hideLabel
          hint="The model does not see the schema. Say in the prompt what the fields are for."
          {...bind("schema")}
          problems={[]}
          marked={schemaProblem.value}
        />
      )}
      {shape === "regex" && (
        <TextField
          label="Regular expression"
          hint="The whole output matches it."
          class="mono"
          {...bind("regex")}
        />
      )}
      {shape === "text" && (
        <div class="columns">
          <NumberField name="max_sentences" />
          <TextField label="Stop at" rows={1} placeholder="One string a line" {...bind("stop")} />
        </div>
      )}
    </section>
  );
}

export function SamplingSettings(): VNode {
  const names = (Object.keys(NUMBERS) as NumberName[]).filter((name) => name !== "max_sentences");
  return (
    <section class="card stack" aria-label="Sampling">
      <div class="row spread">
        <h2>Sampling</h2>
        <span class="hint">Temperature 0 always takes the likeliest token</span>
      </div>
      <div class="columns sampling">
        {names.map((name) => (
          <NumberField key={name} name={name} />
        ))}
      </div>
      <TextField
        label="Blocked scripts"
        hint="Unicode scripts that never appear in the output, at any temperature."
        placeholder="For example: Han, Cyrillic"
        {...bind("block_scripts")}
      />
      <span class="small">
        <Checkbox
          label="Measure surprisal (slower under a schema)"
          checked={form.value.surprisal}
          onChange={(surprisal) => patch(form, { surprisal })}
        />
      </span>
    </section>
  );
}
