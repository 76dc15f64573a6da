import type { BaseRequest, BaseResponse, Content, FieldProblem, JsonObject } from "./common.ts";

export interface ChoiceOption {
  label: string;
  description?: Content | null;
}

/** A text and its right answer: a label, a boolean, a zero-based level or a list of tags. */
export interface Example {
  state: Content;
  answer: string | boolean | number | readonly string[];
}

/** What `teach` returns: small JSON that is tied to one question and one revision of a model. */
export type Head = JsonObject;

/** Neither of these ever leaves the device. A remote backend gets the question without them. */
interface Taught {
  examples?: readonly Example[] | null;
  head?: Head | null;
}

export interface ChoiceQuestion extends Taught {
  type: "choice";
  instructions?: Content | null;
  criteria: { readonly [label: string]: Content | null } | readonly (string | ChoiceOption)[];
}

export interface ScoreQuestion extends Taught {
  type: "score";
  instructions?: Content | null;
  /** The levels, lowest first. */
  criteria: readonly Content[];
}

export interface NoulQuestion extends Taught {
  type: "noul";
  instructions?: Content | null;
  criteria?: { true?: Content | null; false?: Content | null } | null;
}

/** Any number of the labels may apply, or none. */
export interface TagsQuestion extends Omit<ChoiceQuestion, "type"> {
  type: "tags";
}

export type Question = ChoiceQuestion | ScoreQuestion | NoulQuestion | TagsQuestion;
export type Questions = { readonly [id: string]: Question };

/**
 * A question whose `type` TypeScript knows only as a string, as when it is imported from JSON. It is
 * checked when it is asked.
 */
export interface JsonQuestion extends Taught {
  /** The known names are listed so that one which is written out stays a literal. */
  type: Question["type"] | (string & {});
  instructions?: Content | null;
  criteria?: Question["criteria"];
  /** A template's question has these in place of `criteria`, and cannot be asked as it is. */
  options?: never;
  levels?: never;
}

export type JsonQuestions = { readonly [id: string]: JsonQuestion };

export interface EvaluateRequest<Q extends JsonQuestions = Questions> extends BaseRequest {
  state: Content;
  questions: Q;
}

type Checked<Q extends JsonQuestions> = {
  readonly [Id in keyof Q]: string extends Q[Id]["type"] ? unknown : Question;
};

/** Holds each question whose `type` is spelled out to that type, so that a slip is still an error. */
export type CheckedRequest<Q extends JsonQuestions> = EvaluateRequest<Q> & {
  // Nothing is known to fit `Checked` while `Q` is a caller's own type parameter.
  questions: Questions | Checked<Q>;
};

interface BaseAnswer {
  confidence: number;
  /**
   * `encoder` when the sentence encoder alone scored the options, and `spelling` when a head that
   * runs no model did. Absent from remote answers.
   */
  scored_by?: "prompt" | "encoder" | "spelling";
  /** Present when examples or a head had a part in the answer. */
  taught?: true;
  /** Words that the model cannot see or reads poorly. The probabilities are more even for them. */
  unread?: string[];
  /** The indices of any examples that the model could not read, which taught only their spelling. */
  unread_examples?: number[];
  /** For a long text, all of which is read: the passages that were judged, most relevant first. */
  passages?: string[];
}

export interface ChoiceAnswer<Label extends string = string> extends BaseAnswer {
  type: "choice";
  choice: Label;
  probabilities: Record<Label, number>;
}

export interface ScoreAnswer extends BaseAnswer {
  type: "score";
  /** The expected level, from 0 to the number of levels less one. */
  score: number;
  legend: Record<string, Content>;
  probabilities: Record<string, number>;
}

export interface NoulAnswer extends BaseAnswer {
  type: "noul";
  /** The probability of yes. */
  noul: number;
}

/** Its `confidence` is that of its least sure tag. */
export interface TagsAnswer<Label extends string = string> extends BaseAnswer {
  type: "tags";
  /** The labels with a probability of 0.5 or more, in the question's order. */
  tags: Label[];
  /** That each label applies. They need not add up to 1. */
  probabilities: Record<Label, number>;
}

export type Answer = ChoiceAnswer | ScoreAnswer | NoulAnswer | TagsAnswer;

type LabelOf<Option> = Option extends { label: infer Label } ? Label : Option;
type Labels<Criteria> = Criteria extends readonly (infer Option)[]
  ? LabelOf<Option> & string
  : `${keyof Criteria & (string | number)}`;

type MayBeNoul<Key> = string extends Key ? true : [Key] extends ["true" | "false"] ? true : false;

/** The answers that a question with these criteria can have. */
type AnswerFitting<Criteria> = Criteria extends null | undefined
  ? NoulAnswer
  : Criteria extends readonly unknown[]
    ? ChoiceAnswer | TagsAnswer | ScoreAnswer
    :
        | ChoiceAnswer<Labels<Criteria>>
        | TagsAnswer<Labels<Criteria>>
        | (MayBeNoul<keyof Criteria> extends true ? NoulAnswer : never);

type KeysOfAny<Union> = Union extends unknown ? keyof Union : never;

/** Any member's field can be read, as possibly undefined, without first checking `type`. */
type Readable<One, All = One> = One extends unknown
  ? One & { [Key in Exclude<KeysOfAny<All>, keyof One>]?: undefined }
  : never;

export type AnswerTo<Q extends JsonQuestion> = Q extends ChoiceQuestion
  ? ChoiceAnswer<Labels<Q["criteria"]>>
  : Q extends TagsQuestion
    ? TagsAnswer<Labels<Q["criteria"]>>
    : Q extends ScoreQuestion
      ? ScoreAnswer
      : Q extends NoulQuestion
        ? NoulAnswer
        : Readable<AnswerFitting<"criteria" extends keyof Q ? Q["criteria"] : undefined>>;

export interface EvaluateResponse<Q extends JsonQuestions = Questions> extends BaseResponse {
  answers: { -readonly [Id in keyof Q]: AnswerTo<Q[Id]> };
}

export interface Eligibility {
  backend: string;
  eligible: boolean;
  reason?: string;
  message?: string;
  fields?: FieldProblem[];
  /** For a head that was taught on other weights: their name, if it is known. */
  needs_model?: string;
  tokens?: number;
  limit?: number;
  /** Tokens through the models, examples that are not yet cached included. */
  work?: number;
  work_limit?: number;
}

export interface PreflightResponse {
  id?: string | number;
  backends: Eligibility[];
}

interface TeachSettings extends BaseRequest {
  /** Asks for `cross_validation`. */
  cross_validate?: boolean;
  /** Learns from characters and scripts alone, so the head reads any script on any preset. */
  spelling_only?: boolean;
}

/** A question's own fields, with its examples. With a `head` too, they extend it. */
export type TeachRequest = TeachSettings & Question;

/** The same for a question from JSON. One whose `type` is spelled out must be a `TeachRequest`. */
export type JsonTeachRequest<Type extends string = string> = TeachSettings &
  JsonQuestion & { type: string extends Type ? Type : never };

/** How well one answer was found. A share of no examples is null. */
export interface AnswerFigures {
  /** A label, a boolean, a level or one tag. */
  answer: string | number | boolean;
  examples: number;
  /** Of its examples, the share that were given it. */
  recall: number | null;
  /** Of the examples that were given it, the share that have it. */
  precision: number | null;
  /**
   * The probability from which to take this answer for the best F1, with the figures there. Null if
   * no example has it, or all do.
   */
  threshold: { probability: number; recall: number; precision: number } | null;
}

export interface CrossValidation {
  accuracy: number;
  /** The accuracy of always giving the most common answer. */
  baseline: number;
  answers: AnswerFigures[];
  /**
   * For each example, in order, the answer of a head that was fitted without it. `probability` is
   * that answer's, or for tags that of the least sure tag's being as given.
   */
  predictions: { answer: Example["answer"]; confidence: number; probability: number }[];
}

export interface TeachResponse extends BaseResponse {
  head: Head;
  /** As in an answer. */
  unread_examples?: number[];
  cross_validation?: CrossValidation;
}
