import { computed, type ReadonlySignal, signal } from "@preact/signals";
import type { Offhand } from "../../sdk/index.ts";
import type { FormTemplate } from "../../toolkit/templates/index.ts";
import { validate } from "../engine/session.ts";
import type { Editor } from "../templates/editor.ts";
import { fieldsOf } from "../ui/errors.ts";
import { type JsonProblem, locate, pointerSteps, readJson } from "../ui/json.ts";

type Check = (offhand: Offhand, value: never) => Promise<unknown>;

/** The JSON that a view edits, which is a request's `tools` or `schema`, and what is wrong in it. */
export class Definition {
  readonly editor: Editor<FormTemplate>;
  readonly #field: "tools" | "schema";
  readonly #check: Check;
  readonly #refused = signal<{ text: string; problem: JsonProblem } | undefined>(undefined);
  readonly text: ReadonlySignal<string> = computed(() => this.editor.template.value.json);
  readonly reading = computed(() => readJson(this.text.value));
  readonly problem = computed((): JsonProblem | undefined => {
    const refused = this.#refused.value;
    return refused?.text === this.text.value ? refused.problem : this.reading.value.problem;
  });

  /** `check` makes a request of the JSON, for a client that has no model. */
  constructor(editor: Editor<FormTemplate>, field: "tools" | "schema", check: Check) {
    this.editor = editor;
    this.#field = field;
    this.#check = check;
  }

  /** Marks the place in `text` that the error blames. False if it blames something else. */
  #mark(error: unknown, text: string): boolean {
    const invalid = fieldsOf(error).find(({ pointer }) => pointerSteps(pointer)[0] === this.#field);
    if (!invalid) return false;
    const problem = locate(text, pointerSteps(invalid.pointer).slice(1), invalid.message);
    if (text === this.text.value) this.#refused.value = { text, problem };
    return true;
  }

  /** Runs no model, downloads none and sends nothing. */
  async check(): Promise<void> {
    const text = this.text.value;
    const reading = this.reading.value;
    if (reading.problem) return;
    await validate((offhand) => this.#check(offhand, reading.value as never)).catch((error) =>
      this.#mark(error, text),
    );
  }

  /** Gives `work` the JSON's value. An error about the JSON is marked there, and not repeated. */
  async use<Result>(work: (value: never) => Promise<Result>): Promise<Result> {
    const text = this.text.value;
    const reading = this.reading.value;
    const marked = new Error(`Put right what is marked in the ${this.#field}, then try again.`);
    if (reading.problem) throw marked;
    // Another backend may take what the last one refused.
    this.#refused.value = undefined;
    try {
      await validate((offhand) => this.#check(offhand, reading.value as never));
      return await work(reading.value as never);
    } catch (error) {
      throw this.#mark(error, text) ? marked : error;
    }
  }
}
