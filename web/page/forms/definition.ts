import { computed, type ReadonlySignal, signal } from "@preact/signals";
import type { Offhand } from "../../sdk/index.ts";
import { pointerSteps } from "../../sdk/wording/outline.ts";
import type { FormTemplate } from "../../toolkit/templates/index.ts";
import { validate } from "../engine/session.ts";
import type { Editor } from "../templates/editor.ts";
import { fieldsOf } from "../ui/errors.ts";
import { type JsonProblem, locate, readJson } from "../ui/json.ts";

/** What a request takes of the JSON. */
export interface Unwrapped {
  value: unknown;
  /** Turns the steps to a place in `value` into the steps to it in the JSON. */
  inJson(steps: string[]): string[];
}

type Reading = (Unwrapped & { problem?: undefined }) | { problem: JsonProblem };

interface DefinitionKind {
  field: "tools" | "schema";
  /** Makes a request of the value, for a client that has no model. */
  check(offhand: Offhand, value: never): Promise<unknown>;
  unwrap?(json: unknown): Unwrapped;
}

export function asItIs(value: unknown): Unwrapped {
  return { value, inJson: (steps) => steps };
}

/** The JSON that a view edits, which is a request's `tools` or `schema`, and what is wrong in it. */
export class Definition {
  readonly editor: Editor<FormTemplate>;
  readonly #kind: DefinitionKind;
  readonly #refused = signal<{ text: string; problem: JsonProblem } | undefined>(undefined);
  readonly text: ReadonlySignal<string> = computed(() => this.editor.template.value.json);
  readonly reading = computed((): Reading => {
    const reading = readJson(this.text.value);
    return reading.problem ? reading : (this.#kind.unwrap ?? asItIs)(reading.value);
  });
  readonly problem = computed((): JsonProblem | undefined => {
    const refused = this.#refused.value;
    return refused?.text === this.text.value ? refused.problem : this.reading.value.problem;
  });

  constructor(editor: Editor<FormTemplate>, kind: DefinitionKind) {
    this.editor = editor;
    this.#kind = kind;
  }

  /** Marks the place in `text` that the error blames. False if it blames something else. */
  #mark(error: unknown, text: string, { inJson }: Unwrapped): boolean {
    const invalid = fieldsOf(error).find(
      ({ pointer }) => pointerSteps(pointer)[0] === this.#kind.field,
    );
    if (!invalid) return false;
    const problem = locate(text, inJson(pointerSteps(invalid.pointer).slice(1)), invalid.message);
    if (text === this.text.value) this.#refused.value = { text, problem };
    return true;
  }

  /** Runs no model, downloads none and sends nothing. */
  async check(): Promise<void> {
    const text = this.text.value;
    const reading = this.reading.value;
    if (reading.problem) return;
    await validate((offhand) => this.#kind.check(offhand, reading.value as never)).catch((error) =>
      this.#mark(error, text, reading),
    );
  }

  /** Gives `work` the JSON's value. An error about the JSON is marked there, and not repeated. */
  async use<Result>(work: (value: never) => Promise<Result>): Promise<Result> {
    const text = this.text.value;
    const reading = this.reading.value;
    const marked = new Error(
      `Put right what is marked in the ${this.#kind.field}, then try again.`,
    );
    if (reading.problem) throw marked;
    // Another backend may take what the last one refused.
    this.#refused.value = undefined;
    try {
      await validate((offhand) => this.#kind.check(offhand, reading.value as never));
      return await work(reading.value as never);
    } catch (error) {
      throw this.#mark(error, text, reading) ? marked : error;
    }
  }
}
