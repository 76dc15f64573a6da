import type { BaseRequest, BaseResponse } from "./common.ts";

export interface EmbedRequest extends BaseRequest {
  texts: readonly string[];
  /** For search: which of the model's prompts goes before each text. */
  kind?: "query" | "passage";
  /** Also gives each text's passages. */
  passages?: boolean;
  /** The most tokens of text in a passage, from 16. By default 128. */
  passage_tokens?: number;
}

export interface EmbeddedPassage {
  /** In JavaScript string indices, for `text.slice(...span)`. */
  span: [start: number, end: number];
  /** Of unit length. */
  embedding: number[];
}

export interface EmbedResponse extends BaseResponse {
  /** One vector of unit length for each text. */
  embeddings: number[][];
  /** With `passages: true`: one or more for each text, in order. */
  passages?: EmbeddedPassage[][];
}
