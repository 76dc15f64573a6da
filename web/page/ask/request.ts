import { computed } from "@preact/signals";
import type { Content, EvaluateRequest } from "../../sdk/index.ts";
import { toRequest } from "../../toolkit/templates/index.ts";
import { state, stateInput, taughtTemplate, template } from "./draft.ts";
import { type Problem, repeatedNames } from "./problems.ts";
import { route } from "./routing.ts";

const VISIBLE = /[^\p{White_Space}\p{Default_Ignorable_Code_Point}]/u;

/** JSON is empty when all its values are, as in `{"subject": "", "tags": []}`. */
function isEmpty(content: unknown): boolean {
  const values = [content];
  for (const value of values) {
    if (typeof value === "object") for (const each of Object.values(value ?? [])) values.push(each);
    else if (VISIBLE.test(String(value))) return false;
  }
  return true;
}

/** The text to ask about, or why there is none. The SDK would answer about an empty one. */
export const text = computed((): { content?: Content; problem?: string } => {
  const reading = state.value;
  if (isEmpty(reading.problem ? stateInput.value.text : reading.value)) {
    return { problem: "There is nothing to ask about. Type or paste something." };
  }
  if (reading.problem) return { problem: reading.problem.message };
  return { content: reading.value as Content };
});

/** What keeps the editor from making a request, so that the SDK never sees it. */
export const obstacles = computed((): Problem[] => {
  const message = text.value.problem;
  return [
    ...(message ? [{ place: "state" as const, message }] : []),
    ...repeatedNames(template.value),
  ];
});

/** The editor's questions and route, for any text. No two questions may have one name. */
export function requestAbout(content: Content): EvaluateRequest {
  return { ...toRequest(taughtTemplate.value, content), routing: route.routing.value };
}

/** What the editor asks. Undefined while there are obstacles. */
export const request = computed((): EvaluateRequest | undefined =>
  obstacles.value.length > 0 ? undefined : requestAbout(text.value.content as Content),
);

/** Changes exactly when the request does or, while there is none, when the editor does. */
export const requestText = computed(() =>
  JSON.stringify(request.value ?? [stateInput.value, template.value]),
);
