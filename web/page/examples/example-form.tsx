import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Content } from "../../sdk/index.ts";
import {
  type AnswerLabel,
  answerLabels,
  type TemplateQuestion,
} from "../../toolkit/templates/index.ts";
import { Button } from "../ui/button.tsx";
import { Checkbox, Problems, SelectField } from "../ui/field.tsx";
import { messageOf } from "../ui/format.ts";
import { addExamples } from "./examples.ts";

interface ExampleFormProps {
  question: TemplateQuestion;
  state: Content;
  label: string;
  /** The answer to correct. Its tags start ticked, and any other is not the first one offered. */
  given?: AnswerLabel;
  onAdded?: () => void;
  onCancel?: () => void;
}

interface TagBoxesProps {
  label: string;
  tags: readonly string[];
  ticked: readonly string[];
  onChange: (ticked: string[]) => void;
}

function TagBoxes({ label, tags, ticked, onChange }: TagBoxesProps): VNode {
  const toggle = (changed: string, on: boolean): void =>
    onChange(tags.filter((tag) => (tag === changed ? on : ticked.includes(tag))));
  return (
    <fieldset class="example-tags">
      <legend>{label}</legend>
      {tags.map((tag) => (
        <Checkbox
          key={tag}
          label={tag}
          checked={ticked.includes(tag)}
          onChange={(on) => toggle(tag, on)}
        />
      ))}
    </fieldset>
  );
}

function firstOffered(
  { question, given }: ExampleFormProps,
  labels: readonly string[],
): AnswerLabel | undefined {
  if (question.type !== "tags") return labels.find((label) => label !== given) ?? labels[0];
  return labels.length > 0 ? [given ?? []].flat() : undefined;
}

export function ExampleForm(props: ExampleFormProps): VNode {
  const { question, state, onAdded, onCancel } = props;
  const labels = answerLabels(question).filter((label) => label.trim());
  const [chosen, setChosen] = useState(firstOffered(props, labels));
  const [problem, setProblem] = useState<string>();

  function submit(event: Event): void {
    event.preventDefault();
    try {
      if (chosen !== undefined) addExamples(question, [{ state, label: chosen }]);
      onAdded?.();
    } catch (error) {
      setProblem(messageOf(error));
    }
  }

  return (
    <form class="stack tight" onSubmit={submit}>
      <div class="example-form">
        {typeof chosen === "object" ? (
          <TagBoxes label={props.label} tags={labels} ticked={chosen} onChange={setChosen} />
        ) : (
          <SelectField
            label={props.label}
            value={chosen ?? ""}
            options={labels.map((label) => ({ value: label, label }))}
            onChange={(label) => setChosen(label)}
          />
        )}
        <Button type="submit" icon="plus" disabled={chosen === undefined}>
          Add as an example
        </Button>
        {onCancel && (
          <Button kind="quiet" onClick={onCancel}>
            Cancel
          </Button>
        )}
      </div>
      <Problems problems={problem ? [problem] : []} />
      <p class="hint">The text is stored in this browser until you remove it.</p>
    </form>
  );
}
