// `call` and `extract`, which both fill in a schema from a text.

import type { BaseRequest, BaseResponse } from "./common.ts";
import type { ChatMessage } from "./generate.ts";
import type { RecordOf, Schema, Unfinished } from "./schema.ts";

/** Our shape, which is also OpenAI's flat one, MCP's and Anthropic's. */
export interface ToolDefinition {
  type?: string;
  name: string;
  description?: string | null;
  parameters?: Schema | null;
  inputSchema?: Schema;
  input_schema?: Schema;
}

export type Tool = ToolDefinition | { type?: string; function: ToolDefinition };

export interface FieldSource {
  confidence: number;
  /** Where the value was read: `[start, end)`, in JavaScript string indices. */
  span?: [start: number, end: number];
}

/** By JSON pointer into `arguments` or `value`. */
export type FieldSources = Record<string, FieldSource>;

/** Values that were read, and left out to keep the rest valid. */
export interface Dropped {
  /** A JSON pointer to the array that lost items, or to the member that is left out. */
  pointer: string;
  count: number;
  /** Past `maxItems` or `maxProperties`, short of `minItems`, or against another rule. */
  reason: "too_many" | "too_few" | "invalid";
}

type DefinitionOf<T> = T extends { function: infer Definition } ? Definition : T;
type NameOf<T> = DefinitionOf<T> extends { name: infer Name } ? Name : string;

type SchemaOf<Definition> = Definition extends { parameters: infer S }
  ? S
  : Definition extends { inputSchema: infer S }
    ? S
    : Definition extends { input_schema: infer S }
      ? S
      : unknown;

export type ArgumentsOf<T> = RecordOf<SchemaOf<DefinitionOf<T>>>;

/** A union over the tools, so that checking `name` narrows `arguments`. */
export type ToolCall<T extends Tool = Tool> = T extends unknown
  ? {
      name: NameOf<T>;
      arguments: ArgumentsOf<T>;
      /** Present only if something was, and `confidence` is then at most 0.5. */
      dropped?: Dropped[];
      confidence: number;
      fields: FieldSources;
    }
  : never;

export type IncompleteCall<T extends Tool = Tool> = T extends unknown
  ? {
      name: NameOf<T>;
      arguments: Unfinished<ArgumentsOf<T>>;
      /** JSON pointers to the arguments that it needs and the query did not give. */
      missing: string[];
      dropped?: Dropped[];
      confidence: number;
      fields: FieldSources;
    }
  : never;

/** An item of an earlier response's `incomplete`. */
export interface PendingCall {
  name: string;
  arguments?: object;
  missing?: readonly string[];
  dropped?: readonly Dropped[];
  confidence?: number;
  fields?: FieldSources;
}

export interface CallRequest<T extends Tool = Tool> extends BaseRequest {
  /** It may be left out if the last of `messages` is the user's request. */
  query?: string;
  /** Earlier turns. What the user and the assistant said is context, and makes no call itself. */
  messages?: readonly ChatMessage[];
  tools: readonly T[];
  /** ISO 8601 with an offset, which "tomorrow" is read against. By default, the device's time. */
  now?: string;
  /** A BCP 47 tag, for "03/04/2026" and "1.250" where the text leaves them open. By default, the device's. */
  locale?: string;
  /** `{argument: value}` for any tool that has it, or `{toolName: {argument: value}}`. */
  defaults?: object;
  /** What was left incomplete, which `query` may complete, drop or replace. */
  pending?: PendingCall | readonly PendingCall[] | null;
}

export interface CallResponse<T extends Tool = Tool> extends BaseResponse {
  /** `incomplete` if any call is, else `calls`, else `refused`. */
  outcome: "calls" | "incomplete" | "refused";
  /** In spoken order. Each is valid under its tool's schema. */
  calls: ToolCall<T>[];
  incomplete: IncompleteCall<T>[];
  confidence: number;
  /** Parts of the request that ask for something, and gave no call. */
  unhandled?: string[];
  /** JSON pointers to the tools, or the messages, that the model was not shown whole. */
  abridged?: string[];
}

export interface ExtractRequest<S extends Schema = Schema> extends BaseRequest {
  text: string;
  schema: S;
  /** As in `CallRequest`. */
  now?: string;
  /** As in `CallRequest`. */
  locale?: string;
}

export interface ExtractResponse<S extends Schema = Schema> extends BaseResponse {
  /** With nothing `missing` it is valid under the schema, and so a `RecordOf<S>`. */
  value: Unfinished<RecordOf<S>>;
  /** JSON pointers to the required fields that the text did not give. */
  missing: string[];
  /** As in a `ToolCall`. */
  dropped?: Dropped[];
  fields: FieldSources;
  confidence: number;
  /** As in `CallResponse`, for the schema. */
  abridged?: string[];
}
