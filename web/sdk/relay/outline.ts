import type { EvaluateRequest, Question } from "../types.ts";

/** A valid request with all its content as text and a noul for each tag, from `outline`. */
export interface Outline {
  state: string;
  questions: OutlinedQuestion[];
}

export interface OutlinedQuestion {
  id: string;
  pointer: string;
  /** On the noul for one tag, the id of its question. Its own `id` is none of the request's. */
  tag_of?: string;
  type: Exclude<Question["type"], "tags">;
  /** These and the descriptions are empty when there are none. */
  instructions: string;
  /** In the caller's order. A level's label is its text, and a noul's options are no and yes. */
  options: { label: string; description: string }[];
}

/** How one kind of server is spoken to. */
export interface Wire {
  path: string;
  /** Builds the body field by field, so that nothing else in the request can be sent. */
  encode(request: EvaluateRequest, outline: Outline, model: string | undefined): string;
  /** Gives the reply in System One's format. */
  decode(reply: string, outline: Outline): string;
}

/** A JSON object with its keys in this order. A JavaScript object would put "2" before "10". */
export function objectText(members: (readonly [key: string, json: string])[]): string {
  return `{${members.map(([key, json]) => `${JSON.stringify(key)}:${json}`).join(",")}}`;
}
