import type { VNode } from "preact";
import type {
  TemplateChoice,
  TemplateNoul,
  TemplateOption,
  TemplateScore,
  TemplateTags,
} from "../../toolkit/templates/index.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { Checkbox, TextField } from "../ui/field.tsx";
import { useFocusAfterRender } from "../ui/focus.ts";
import { removeLevel, removeOption } from "./removals.ts";

export interface CriteriaProps<Question> {
  question: Question;
  /** Takes the second half of a `Place`. */
  problemsAt: (part: string | number) => string[];
  onChange: (question: Question) => void;
}

const LAST_FIELD = "li:last-child input[type=text]";

function row(index: number): string {
  return `li:nth-child(${index + 1})`;
}

export function OptionList(props: CriteriaProps<TemplateChoice | TemplateTags>): VNode {
  const { question, problemsAt, onChange } = props;
  const { options } = question;
  const [root, focusNext] = useFocusAfterRender<HTMLDivElement>();

  function edit(index: number, option: TemplateOption): void {
    onChange({ ...question, options: options.with(index, option) });
  }
  function add(): void {
    focusNext(LAST_FIELD);
    onChange({ ...question, options: [...options, { label: "", description: "", enabled: true }] });
  }
  function remove(index: number): void {
    focusNext(`${row(index)} button`, ".criteria-foot button");
    removeOption(question, index);
  }

  return (
    <div class="criteria" ref={root}>
      <ul class="plain-list">
        {options.map((option, index) => (
          <li key={index} class={option.enabled ? "option" : "option off"}>
            <Checkbox
              label={`Ask option ${index + 1}`}
              hideLabel
              checked={option.enabled}
              onChange={(enabled) => edit(index, { ...option, enabled })}
            />
            <TextField
              label={`Label of option ${index + 1}`}
              hideLabel
              class="bare label"
              placeholder="Label"
              value={option.label}
              problems={problemsAt(index)}
              onInput={(label) => edit(index, { ...option, label })}
            />
            <TextField
              label={`Description of option ${index + 1}`}
              hideLabel
              rows={1}
              class="bare description"
              placeholder="What it covers (optional)"
              value={option.description}
              onInput={(description) => edit(index, { ...option, description })}
            />
            <IconButton
              icon="close"
              label={`Remove option ${index + 1}`}
              onClick={() => remove(index)}
            />
          </li>
        ))}
      </ul>
      <div class="criteria-foot">
        <Button kind="quiet" icon="plus" repeatable onClick={add}>
          Add option
        </Button>
        {question.type === "tags" && <span class="hint">Any number may apply, or none</span>}
      </div>
    </div>
  );
}

export function LevelList({ question, problemsAt, onChange }: CriteriaProps<TemplateScore>): VNode {
  const { levels } = question;
  const [root, focusNext] = useFocusAfterRender<HTMLDivElement>();

  function add(): void {
    focusNext(LAST_FIELD);
    onChange({ ...question, levels: [...levels, ""] });
  }
  function move(from: number, to: number): void {
    focusNext(`${row(to)} button:nth-of-type(${to < from ? 1 : 2})`);
    const moved = levels.toSpliced(from, 1).toSpliced(to, 0, levels[from] as string);
    onChange({ ...question, levels: moved });
  }
  function remove(index: number): void {
    focusNext(`${row(index)} button:last-of-type`, ".criteria-foot button");
    removeLevel(question, index);
  }

  return (
    <div class="criteria" ref={root}>
      <ol class="plain-list">
        {levels.map((level, index) => (
          <li key={index} class="level">
            <span class="row-key number">{index}</span>
            <TextField
              label={`Level ${index}`}
              hideLabel
              class="bare label"
              placeholder="What this level means"
              value={level}
              problems={problemsAt(index)}
              onInput={(text) => onChange({ ...question, levels: levels.with(index, text) })}
            />
            <IconButton
              icon="up"
              label={`Move level ${index} up`}
              unavailable={index === 0}
              repeatable
              onClick={() => move(index, index - 1)}
            />
            <IconButton
              icon="down"
              label={`Move level ${index} down`}
              unavailable={index === levels.length - 1}
              repeatable
              onClick={() => move(index, index + 1)}
            />
            <IconButton
              icon="close"
              label={`Remove level ${index}`}
              onClick={() => remove(index)}
            />
          </li>
        ))}
      </ol>
      <div class="criteria-foot">
        <Button kind="quiet" icon="plus" repeatable onClick={add}>
          Add level
        </Button>
        <span class="hint">Lowest first</span>
      </div>
    </div>
  );
}

const OUTCOMES = [
  { key: "true", word: "Yes" },
  { key: "false", word: "No" },
] as const;

export function NoulCriteria(props: CriteriaProps<TemplateNoul>): VNode {
  const { question, problemsAt, onChange } = props;
  return (
    <ul class="criteria plain-list">
      {OUTCOMES.map(({ key, word }) => (
        <li key={key} class="outcome">
          <span class="row-key">{word}</span>
          <TextField
            label={`What ${word.toLowerCase()} means`}
            hideLabel
            rows={1}
            class="bare description"
            placeholder={`What ${word.toLowerCase()} means (optional)`}
            value={question.criteria[key]}
            problems={problemsAt(key)}
            onInput={(text) =>
              onChange({ ...question, criteria: { ...question.criteria, [key]: text } })
            }
          />
        </li>
      ))}
    </ul>
  );
}
