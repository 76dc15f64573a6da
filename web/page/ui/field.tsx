import { type ComponentChildren, createContext, type VNode } from "preact";
import { useContext, useId, useRef } from "preact/hooks";
import { useAutoHeight } from "./auto-height.ts";

/** What ties a control to its label, hint and problems. Spread it on the control. */
export interface ControlProps {
  id: string;
  "aria-invalid": boolean;
  "aria-describedby": string | undefined;
}

export interface LabelProps {
  label: string;
  /** Keeps the label for screen readers only. */
  hideLabel?: boolean;
  hint?: ComponentChildren;
  problems?: readonly string[];
}

interface FieldProps extends LabelProps {
  children: (control: ControlProps) => ComponentChildren;
}

export function Field({ label, hideLabel, hint, problems = [], children }: FieldProps): VNode {
  const id = useId();
  const invalid = problems.length > 0;
  const notesId = hint || invalid ? `${id}-notes` : undefined;
  return (
    <div class="field">
      <label for={id} class={hideLabel ? "visually-hidden" : undefined}>
        {label}
      </label>
      {children({ id, "aria-invalid": invalid, "aria-describedby": notesId })}
      {notesId && (
        <div id={notesId}>
          <Problems problems={problems} />
          {hint && <p class="hint">{hint}</p>}
        </div>
      )}
    </div>
  );
}

export function Problems({ problems }: { problems: readonly string[] }): VNode {
  return (
    <>
      {problems.map((problem) => (
        <p key={problem} class="problem" tabIndex={-1}>
          {problem}
        </p>
      ))}
    </>
  );
}

/** Takes the user to the first problem: to its control, or to the message if it has none. */
export function revealProblem(form: HTMLElement): void {
  form.querySelector<HTMLElement>("[aria-invalid=true], .problem")?.focus({ preventScroll: true });
  form.querySelector(".problem")?.scrollIntoView({ block: "center" });
}

/**
 * Counts the times that a form was submitted and refused. Within it, a text field that came blank
 * shows no problem until the user types in it or the count goes up.
 */
export const Refusals = createContext<number | undefined>(undefined);

interface TextFieldProps extends LabelProps {
  value: string;
  onInput: (value: string) => void;
  placeholder?: string;
  /** Makes it a text area. */
  rows?: number;
  type?: "text" | "password" | "url";
  inputMode?: "decimal" | "numeric";
  class?: string;
}

export function TextField(props: TextFieldProps): VNode {
  const { value, onInput, placeholder, rows, type = "text", inputMode, ...label } = props;
  const refusals = useContext(Refusals);
  // The count at which it came blank, or -1 once the user has typed in it.
  const blankSince = useRef<number>(undefined);
  if (value.trim()) blankSince.current = undefined;
  else blankSince.current ??= refusals;
  const waits = refusals !== undefined && blankSince.current === refusals;
  const area = useAutoHeight(value);
  const shared = {
    value,
    placeholder,
    class: props.class,
    autocomplete: "off",
    // Some browsers check spelling on their maker's server.
    spellcheck: false,
    onInput: (event: { currentTarget: { value: string } }): void => {
      blankSince.current = -1;
      onInput(event.currentTarget.value);
    },
  };
  return (
    <Field {...label} problems={waits ? [] : label.problems}>
      {(control) =>
        rows ? (
          <textarea {...control} {...shared} ref={area} rows={rows} />
        ) : (
          <input {...control} {...shared} type={type as "text"} inputMode={inputMode} />
        )
      }
    </Field>
  );
}

export interface Choice<Value extends string> {
  value: Value;
  label: string;
}

interface ChooserProps<Value extends string> {
  value: Value;
  options: readonly Choice<Value>[];
  onChange: (value: Value) => void;
  disabled?: boolean;
}

export function SelectField<Value extends string>(props: LabelProps & ChooserProps<Value>): VNode {
  const { value, options, onChange, disabled, ...label } = props;
  return (
    <Field {...label}>
      {(control) => (
        <select
          {...control}
          value={value}
          disabled={disabled}
          onChange={(event) => onChange(event.currentTarget.value as Value)}
        >
          {options.map((option) => (
            <option key={option.value} value={option.value}>
              {option.label}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function Segmented<Value extends string>(
  props: { label: string } & ChooserProps<Value>,
): VNode {
  const name = useId();
  return (
    <div class="segmented" role="radiogroup" aria-label={props.label}>
      {props.options.map(({ value, label }) => (
        <label key={value}>
          <input
            type="radio"
            name={name}
            checked={value === props.value}
            disabled={props.disabled}
            onChange={() => props.onChange(value)}
          />
          {label}
        </label>
      ))}
    </div>
  );
}

interface CheckboxProps {
  label: ComponentChildren;
  checked: boolean;
  onChange: (checked: boolean) => void;
  hideLabel?: boolean;
  disabled?: boolean;
}

export function Checkbox({ label, checked, onChange, hideLabel, disabled }: CheckboxProps): VNode {
  return (
    <label class="check">
      <input
        type="checkbox"
        checked={checked}
        disabled={disabled}
        onChange={(event) => onChange(event.currentTarget.checked)}
      />
      <span class={hideLabel ? "visually-hidden" : undefined}>{label}</span>
    </label>
  );
}
