// What the Tools and Extract views both show.

import "./forms.css";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Dropped } from "../../sdk/index.ts";
import { pointerSteps } from "../../sdk/wording/outline.ts";
import { CodeDialog } from "../code/code-dialog.tsx";
import type { Snippet } from "../code/snippet.ts";
import type { Route } from "../engine/route.ts";
import { Button } from "../ui/button.tsx";
import { Badge, Bar } from "../ui/feedback.tsx";
import { formatPercent, plural } from "../ui/format.ts";
import { JsonField } from "../ui/json-field.tsx";
import { view } from "../ui/views.ts";
import type { Definition } from "./definition.ts";
import { isDoubtful, isMeasured, type Origin } from "./values.ts";

const PAUSE_MS = 300;

interface DefinitionFieldProps {
  definition: Definition;
  label: string;
  hint: string;
}

export function DefinitionField({ definition, label, hint }: DefinitionFieldProps): VNode {
  const text = definition.text.value;
  const active = view.value === definition.editor.kind.view;
  useEffect(() => {
    const timer = active ? setTimeout(() => definition.check(), PAUSE_MS) : undefined;
    return () => clearTimeout(timer);
  }, [text, active]);
  return (
    <div class="definition">
      <JsonField
        label={label}
        hideLabel
        hint={hint}
        value={text}
        marked={definition.problem.value}
        onInput={(json) => definition.editor.edit({ json })}
      />
    </div>
  );
}

/** Without a snippet, as while the JSON is broken, the button is off. */
export function CodeButton({ snippet, route }: { snippet?: Snippet; route: Route }): VNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button kind="quiet" icon="code" disabled={!snippet} onClick={() => setOpen(true)}>
        Copy as code
      </Button>
      {open && snippet && (
        <CodeDialog snippet={snippet} route={route} onClose={() => setOpen(false)} />
      )}
    </>
  );
}

export function Confidence({ share, remote }: { share: number; remote: boolean }): VNode {
  if (!isMeasured(share, remote)) return <span class="hint unmeasured">not measured</span>;
  return (
    <div class={`confidence hint number ${isDoubtful(share, remote) ? "doubtful" : ""}`}>
      <Bar share={share} strong />
      <span>
        <span class="visually-hidden">confidence </span>
        {formatPercent(share)}
      </span>
    </div>
  );
}

/** A name such as `items.0.unit_price`, which may break between its parts. */
export function FieldName({ pointer }: { pointer: string }): VNode {
  const name = pointerSteps(pointer).join(".") || "the record";
  const parts = name.split(/(?<=[._])|(?<=\p{Ll})(?=\p{Lu})/u);
  return <code>{parts.flatMap((part, index) => [part, <wbr key={index} />])}</code>;
}

const ORIGINS: Record<Exclude<Origin, "read">, [badge: string, meaning: string]> = {
  default: ["default", "No value that fits was found, so the schema's default is used"],
  fixed: ["fixed", "The only value that the schema allows"],
  empty: ["empty", "Not given"],
};

export function OriginNote({ origin }: { origin: keyof typeof ORIGINS }): VNode {
  const [badge, meaning] = ORIGINS[origin];
  return (
    <>
      <Badge>{badge}</Badge> <span class="hint">{meaning}</span>
    </>
  );
}

const LOSSES: Record<Dropped["reason"], string> = {
  too_many: "over the schema's limit",
  too_few: "too few for the schema",
  invalid: "not allowed by the schema",
};

export function Losses({ dropped = [] }: { dropped?: readonly Dropped[] }): VNode {
  return (
    <>
      {dropped.map(({ pointer, count, reason }, index) => (
        <p class="hint" key={index}>
          Left out of <FieldName pointer={pointer} />: {plural(count, "value")}, {LOSSES[reason]}.
        </p>
      ))}
    </>
  );
}

export function Abridged({ pointers = [] }: { pointers?: readonly string[] }): VNode | null {
  if (pointers.length === 0) return null;
  return (
    <p class="hint">
      The model saw only the start of a long name or description in{" "}
      <code>{pointers.join(", ")}</code>.
    </p>
  );
}
