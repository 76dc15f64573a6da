// Examples are users' own texts, so they are kept apart from templates, which are made to be shared.

import * as z from "zod/mini";
import type { Content } from "../../sdk/index.ts";
import { InputError } from "../input-error.ts";
import { formatCount } from "../words.ts";
import { Entries, type StorageLike, type StorageProblem } from "./entries.ts";
import { type LabelledText, toExamples } from "./examples.ts";
import type { UnreadableEntry } from "./store.ts";
import type { TemplateQuestion } from "./template.ts";

export const EXAMPLES_KEY_PREFIX = "offhand:examples:";
/** The most that a request takes for one question. */
export const MAX_EXAMPLES = 1000;
const FORMAT = "offhand-examples";
const VERSION = 2;
/** Just over half. */
const LEAST_KINSHIP = 0.501;

export interface TaughtQuestion extends Pick<TemplateQuestion, "id" | "type" | "instructions"> {
  /** The answers that its examples were chosen among, sorted. Without them, they suit any. */
  labels?: string[];
}

export interface ExampleSet {
  key: string;
  question: TaughtQuestion;
  /** Oldest first. */
  examples: LabelledText[];
  /** Set when storage refused it: it lasts only as long as this tab, so offer to export it. */
  unsaved?: StorageProblem;
}

const header = z.object({ format: z.literal(FORMAT), version: z.int() });
const content = z.custom<Content>((state) => typeof state === "string" || Object(state) === state);
const body = z.object({
  question: z.object({
    id: z.string(),
    type: z.literal(["choice", "score", "noul", "tags"]),
    instructions: z.string(),
    labels: z.optional(z.array(z.string())),
  }),
  examples: z.array(
    z.object({ state: content, label: z.union([z.string(), z.array(z.string())]) }),
  ),
});

/** A question as its examples know it, in whichever template it is asked. */
export function taughtAs(question: TemplateQuestion): TaughtQuestion {
  const { id, type, instructions } = question;
  if (question.type === "noul") return { id, type, instructions };
  const all =
    question.type === "score" ? question.levels : question.options.map(({ label }) => label);
  return {
    id,
    type,
    instructions,
    labels: [...new Set(all.filter((label) => label.trim()))].sort(),
  };
}

function wordingKey({ id, type, instructions }: TaughtQuestion): string {
  return `${type}:${instructions.trim() || id}`;
}

export function exampleKey(question: TaughtQuestion): string {
  return wordingKey(question) + (question.labels ? `:${JSON.stringify(question.labels)}` : "");
}

/** The share of the longer list of answers that both questions have. */
function kinship({ labels: own = [] }: TaughtQuestion, { labels }: TaughtQuestion): number {
  if (!labels) return LEAST_KINSHIP;
  const shared = labels.filter((label) => own.includes(label));
  return shared.length / Math.max(own.length, labels.length, 1);
}

/** The sets of this wording with most of its answers, as after an option was added. Closest first. */
function kindredSets(sets: readonly ExampleSet[], question: TaughtQuestion): ExampleSet[] {
  return sets
    .filter((set) => wordingKey(set.question) === wordingKey(question))
    .filter((set) => kinship(question, set.question) >= LEAST_KINSHIP)
    .sort((a, b) => kinship(question, b.question) - kinship(question, a.question));
}

/**
 * The examples that a question has, by the set that each is from, its own last. A text is in one of
 * them: the closest, of those whose answer to it the question offers.
 */
export function setsFor(sets: readonly ExampleSet[], question: TemplateQuestion): ExampleSet[] {
  const kindred = kindredSets(sets, taughtAs(question));
  const offered = new Set(
    kindred.flatMap(({ examples }) =>
      examples.filter((example) => toExamples(question, [example]).length > 0),
    ),
  );
  const byText = new Map<string, LabelledText>();
  for (const example of [...offered, ...kindred.flatMap(({ examples }) => examples)]) {
    if (!byText.has(textOf(example))) byText.set(textOf(example), example);
  }
  const taken = new Set(byText.values());
  return kindred
    .map((set) => ({ ...set, examples: set.examples.filter((example) => taken.has(example)) }))
    .filter(({ examples }) => examples.length > 0)
    .reverse();
}

function parseOrUndefined(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

const textOf = ({ state }: LabelledText): string => JSON.stringify(state);

/** Every call reads storage afresh, so a change never undoes one that another tab has made. */
export class ExampleStore {
  readonly #entries: Entries;

  constructor(openStorage: () => StorageLike) {
    this.#entries = new Entries(openStorage, EXAMPLES_KEY_PREFIX);
  }

  list(): ExampleSet[] {
    return this.#readAll().filter((entry) => "examples" in entry);
  }

  unreadable(): UnreadableEntry[] {
    return this.#readAll().filter((entry) => "reason" in entry);
  }

  /** A text that is there already gets the new label. Past the limit, nothing is added. */
  add(question: TaughtQuestion, added: readonly LabelledText[]): void {
    const byText = new Map([...this.#examples(question), ...added].map((e) => [textOf(e), e]));
    const shared = kindredSets(this.list(), question).flatMap(({ examples }) => examples);
    const { size } = new Set([...byText.keys(), ...shared.map(textOf)]);
    if (size > MAX_EXAMPLES) {
      throw new InputError(
        `A question can have ${formatCount(MAX_EXAMPLES)} examples, and this would make ${formatCount(size)}. Remove some first.`,
      );
    }
    this.#write(question, [...byText.values()]);
  }

  /** To undo it, add them again. */
  remove(question: TaughtQuestion, removed: readonly LabelledText[]): void {
    const texts = new Set(removed.map(textOf));
    const kept = this.#examples(question).filter((example) => !texts.has(textOf(example)));
    this.#write(question, kept);
  }

  removeUnreadable({ id }: UnreadableEntry): void {
    this.#entries.remove(id);
  }

  #examples(question: TaughtQuestion): LabelledText[] {
    const entry = this.#read(exampleKey(question));
    if (!entry || "examples" in entry) return entry?.examples ?? [];
    throw new InputError(`This question's stored examples cannot be changed. ${entry.message}`);
  }

  #write(question: TaughtQuestion, examples: LabelledText[]): void {
    const key = exampleKey(question);
    // Only tags need the later version, which an earlier release leaves alone.
    const version = question.type === "tags" ? VERSION : 1;
    const entry = { format: FORMAT, version, ...body.parse({ question, examples }) };
    if (examples.length === 0) this.#entries.remove(key);
    else this.#entries.set(key, JSON.stringify(entry));
  }

  #readAll(): (ExampleSet | UnreadableEntry)[] {
    return this.#entries
      .ids()
      .sort()
      .flatMap((key) => this.#read(key) ?? []);
  }

  #read(key: string): ExampleSet | UnreadableEntry | undefined {
    const revision = this.#entries.get(key);
    if (revision === undefined) return undefined;
    const entry = parseOrUndefined(revision);
    const version = header.safeParse(entry).data?.version;
    if (version !== undefined && version > VERSION) {
      return { id: key, reason: "newer", message: "A newer Offhand wrote them.", revision };
    }
    const set = version === undefined ? undefined : body.safeParse(entry).data;
    if (!set) return { id: key, reason: "damaged", message: "They are damaged.", revision };
    const unsaved = this.#entries.problem(key);
    return { key, ...set, ...(unsaved && { unsaved }) };
  }
}
