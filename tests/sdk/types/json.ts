// Compiled against the built declarations, and never run. The test writes the two taught files.
import { type JsonQuestions, load, type Offhand, type Question, type Questions } from "offhand";
import { expectType } from "./expect.js";
import forms from "./forms.json" with { type: "json" };
import questions from "./questions.json" with { type: "json" };
import taught from "./taught.json" with { type: "json" };
import exported from "./taught-template.json" with { type: "json" };

const offhand = await load({ model: "tiny" });
const state = "I was charged twice.";

const { answers } = await offhand.evaluate({ state, questions });
expectType<string | undefined>()(answers.team.choice);
if (answers.team.type === "choice") expectType<string>()(answers.team.choice);
expectType<Record<string, number>>()(answers.team.probabilities);
expectType<("bug" | "fee")[] | undefined>()(answers.topics.tags);
expectType<number>()(answers.topics.probabilities.fee);
expectType<number | undefined>()(answers.urgency.score);
expectType<number>()(answers.refund.noul);
expectType<number | undefined>()(answers.angry.noul);
// @ts-expect-error: no such question was asked.
void answers.other;
// @ts-expect-error: no such label was offered.
void answers.topics.probabilities.careers;
// @ts-expect-error: a question with a list of labels is no noul.
void answers.team.noul;

await offhand.preflight({ state, questions });
await offhand.teach(questions.team);
await offhand.teach({ ...questions.team, head: taught.head, cross_validate: true });

const head = exported.templates[0]?.questions[0]?.head;
const mixed = await offhand.evaluate({
  state,
  questions: {
    imported: { ...questions.team, head: taught.head },
    named: { ...questions.topics, type: "tags" },
    literal: { type: "choice", criteria: ["a", "b"], head },
  },
});
expectType<string | undefined>()(mixed.answers.imported.choice);
expectType<("bug" | "fee")[]>()(mixed.answers.named.tags);
expectType<"a" | "b">()(mixed.answers.literal.choice);

declare const fetched: JsonQuestions;
for (const unknown of [fetched, JSON.parse("{}")]) {
  const { any } = (await offhand.evaluate({ state, questions: unknown })).answers;
  if (any?.type === "noul") expectType<number>()(any.noul);
}
expectType<number | undefined>()(
  (await offhand.evaluate({ state, questions: fetched })).answers.any.noul,
);

// What is spelled out is checked as strictly, alone or beside JSON.
// @ts-expect-error: no such type.
await offhand.evaluate({ state, questions: { q: { type: "choise", criteria: ["a"] } } });
// @ts-expect-error: no such type.
await offhand.evaluate({ state, questions: { ...questions, q: { type: "nool" } } });
// @ts-expect-error: a choice needs criteria.
await offhand.evaluate({ state, questions: { ...questions, q: { type: "choice", critera: [] } } });
// @ts-expect-error: a score's criteria are a list.
await offhand.preflight({ state, questions: { q: { type: "score", criteria: { low: "" } } } });
// @ts-expect-error: no such field.
await offhand.evaluate({ state, questions, routin: {} });
// @ts-expect-error: no such type.
await offhand.teach({ type: "choise", criteria: ["a"] });
// @ts-expect-error: a choice needs criteria.
await offhand.teach({ type: "choice" });
// @ts-expect-error: no such option.
await offhand.teach({ ...questions.team, cross_validat: true });
// @ts-expect-error: a template's question is in another format.
await offhand.evaluate({ state, questions: { q: exported.templates[0].questions[0] } });

// A program's own generic code needs to know nothing of JSON.
const ask = <Q extends Questions>(own: Q) => offhand.evaluate({ state, questions: own });
expectType<number>()((await ask({ q: { type: "noul" } })).answers.q.noul);
declare const question: Question;
await offhand.teach(question);
export const wrapped: Pick<Offhand, "evaluate" | "preflight" | "teach"> = {
  evaluate: (request, options) => offhand.evaluate(request, options),
  preflight: (request, options) => offhand.preflight(request, options),
  teach: (request, options) => offhand.teach(request, options),
};

for (const call of (await offhand.call({ query: "", tools: forms.tools })).calls) {
  expectType<string>()(call.name);
  expectType<Record<string, unknown>>()(call.arguments);
}
expectType<unknown>()((await offhand.extract({ text: "", schema: forms.schema })).value.total);

// A type that is written out in a callback is not widened as JSON's is.
const mapped = await offhand.evaluate({
  state: "",
  questions: Object.fromEntries(["a"].map((id) => [id, { type: "noul", instructions: id }])),
});
expectType<number>()(mapped.answers.a.noul);
