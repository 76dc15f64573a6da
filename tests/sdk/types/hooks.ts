// Compiled against the built declarations, and never run.
import type { Offhand } from "offhand";
import { useAnswer, useOffhand } from "offhand/react";
import { z } from "zod";
import { expectType } from "./expect.js";
import questions from "./questions.json" with { type: "json" };

declare const text: string;

const loading = useOffhand({ model: "./model/", tasks: ["evaluate"] });
if (loading.status === "ready") expectType<Offhand>()(loading.offhand);
if (loading.status === "error") expectType<Error>()(loading.error);
const { offhand } = loading;

const decided = useAnswer(
  offhand,
  "evaluate",
  text.trim() && { state: text, questions: { team: { type: "choice", criteria: ["a", "b"] } } },
);
expectType<"a" | "b" | undefined>()(decided.response?.answers.team.choice);
expectType<"a" | "b" | undefined>()(decided.previous?.answers.team.choice);

const imported = useAnswer(offhand, "evaluate", text ? { state: text, questions } : null);
expectType<number | undefined>()(imported.response?.answers.refund.noul);

const called = useAnswer(offhand, "call", { query: text, tools: [{ name: "stop" }] });
expectType<"stop" | undefined>()(called.response?.calls[0].name);

const read = useAnswer(offhand, "extract", { text, schema: z.object({ total: z.number() }) });
expectType<number | undefined>()(read.response?.value.total);

const embedded = useAnswer(offhand, "embed", { texts: [text] }, { debounceMs: 0 });
expectType<number[][] | undefined>()(embedded.response?.embeddings);

// @ts-expect-error: no such type.
useAnswer(offhand, "evaluate", { state: text, questions: { q: { type: "nool" } } });
// @ts-expect-error: that is another task's request.
useAnswer(offhand, "embed", { query: text, tools: [] });
