import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { Answer } from "../../sdk/index.ts";
import { probabilityOf } from "../../toolkit/batch/picks.ts";
import {
  type AnswerLabel,
  answerLabels,
  labelText,
  type TemplateQuestion,
} from "../../toolkit/templates/index.ts";
import { Button } from "../ui/button.tsx";
import { Bar } from "../ui/feedback.tsx";
import { formatPercent, plural } from "../ui/format.ts";
import { describeUnread } from "./heads.ts";

/** A longer list is folded to its likeliest options. */
const SHOWN_OPTIONS = 8;

/** An answer that is less likely than this is said to be unsure. */
const SURE_FROM = 0.7;

/** A score that is no further than this from a level is said to be at it. */
const AT_LEVEL = 0.25;

interface Outcome {
  label: string;
  probability?: number;
}

/** In the editor's order, which the answer's own object cannot keep for labels such as "10". */
function outcomesOf(question: TemplateQuestion, answer?: Answer): Outcome[] {
  const labels = answerLabels(question);
  if (question.type === "noul") {
    const yes = answer?.type === "noul" ? answer.noul : undefined;
    return [
      { label: "yes", probability: yes },
      { label: "no", probability: yes === undefined ? undefined : 1 - yes },
    ];
  }
  const probabilities = answer && answer.type !== "noul" ? answer.probabilities : undefined;
  return labels.map((label, level) => ({
    label,
    probability: probabilities?.[question.type === "score" ? level : label],
  }));
}

function byProbability(outcomes: readonly Outcome[]): Outcome[] {
  return outcomes.toSorted((a, b) => (b.probability ?? 0) - (a.probability ?? 0));
}

export function verdictOf(question: TemplateQuestion, answer: Answer): AnswerLabel | undefined {
  if (answer.type === "tags") return answer.tags;
  if (answer.type === "choice") return answer.choice;
  return byProbability(outcomesOf(question, answer))[0]?.label;
}

function doubtAbout(answer: Answer, ranked: readonly Outcome[]): string | undefined {
  if (probabilityOf(answer) >= SURE_FROM) return undefined;
  if (answer.type !== "tags") return `Unsure: it could be “${ranked[1]?.label}”.`;
  const unsure = ranked.filter(
    ({ probability = 0 }) => Math.max(probability, 1 - probability) < SURE_FROM,
  );
  return `Unsure about “${unsure.map(({ label }) => label).join("”, “")}”.`;
}

function Passages({ passages }: { passages: readonly string[] }): VNode {
  return (
    <details class="answer-note">
      <summary>Rests on {plural(passages.length, "passage")} of the text</summary>
      {passages.map((passage, index) => (
        <blockquote key={index}>{passage}</blockquote>
      ))}
    </details>
  );
}

function positionOf(score: number, levels: readonly string[]): string {
  const nearest = Math.round(score);
  if (Math.abs(score - nearest) <= AT_LEVEL) return `close to “${levels[nearest]}”`;
  const [below, above] = levels.slice(Math.floor(score));
  return `between “${below}” and “${above}”, nearer “${levels[nearest]}”`;
}

interface ScaleProps {
  score: number;
  levels: readonly string[];
  likeliest?: AnswerLabel;
}

function Scale({ score, levels, likeliest }: ScaleProps): VNode {
  const top = levels.length - 1;
  return (
    <>
      <div class="scale" aria-hidden="true" title={`${score.toFixed(2)} on a scale of 0 to ${top}`}>
        <span>lowest to highest</span>
        <div class="scale-line">
          {levels.map((level) => (
            <span key={level} />
          ))}
          <i style={{ left: `${(score / top) * 100}%` }} />
        </div>
      </div>
      <p class="hint">
        {levels[Math.round(score)] === likeliest
          ? "Weighing all levels,"
          : `“${likeliest}” is the likeliest level, but weighing in the others,`}{" "}
        it lies {positionOf(score, levels)}.
      </p>
    </>
  );
}

interface AnswerProps {
  question: TemplateQuestion;
  /** Without one, the question is shown with empty bars. */
  answer?: Answer;
  children?: ComponentChildren;
}

export function AnswerBlock({ question, answer, children }: AnswerProps): VNode {
  const [unfolded, setUnfolded] = useState(false);
  const outcomes = outcomesOf(question, answer);
  const ranked = byProbability(outcomes);
  const verdict = answer && verdictOf(question, answer);
  const doubt = answer && doubtAbout(answer, ranked);
  const winners = [verdict ?? []].flat();
  const folded = Math.max(SHOWN_OPTIONS, winners.length);
  const long = "options" in question && outcomes.length > folded;
  const shown = long ? ranked.slice(0, unfolded ? undefined : folded) : outcomes;
  return (
    <article class="answer" data-type={question.type} aria-label={question.id}>
      <h3>
        {question.instructions} <span class="mono">{question.id}</span>
      </h3>
      <div class="answer-verdict">
        <p class={verdict ? "verdict" : "verdict pending"}>{labelText(verdict ?? "?")}</p>
        {answer && (
          <p class="hint number">
            {answer.type === "tags" && "each tag at least "}
            {formatPercent(probabilityOf(answer))} sure
            {answer.taught && ", taught"}
          </p>
        )}
      </div>
      <div class="answer-detail">
        {doubt && <p class="doubt">{doubt}</p>}
        <ul class="plain-list">
          {shown.map((outcome, index) => (
            <li key={index} class={winners.includes(outcome.label) ? "chance winner" : "chance"}>
              <span>{outcome.label}</span>
              <Bar share={outcome.probability ?? 0} strong={winners.includes(outcome.label)} />
              <span class="number" title={outcome.probability?.toFixed(4)}>
                {outcome.probability !== undefined && formatPercent(outcome.probability)}
              </span>
            </li>
          ))}
        </ul>
        {answer?.type === "score" && (
          <Scale score={answer.score} levels={answerLabels(question)} likeliest={verdict} />
        )}
        {answer?.type === "tags" && <p class="hint">Each tag applies from 50%.</p>}
        {answer?.scored_by === "encoder" && (
          <p class="hint">Judged by how alike the text and each answer are.</p>
        )}
        {answer?.scored_by === "spelling" && <p class="hint">Judged by its spelling alone.</p>}
        {answer?.unread && (
          <p class="hint">
            Less sure, because the model could not read “{answer.unread.join("”, “")}”.
          </p>
        )}
        {answer?.unread_examples && (
          <p class="hint">{describeUnread(answer.unread_examples.length)}.</p>
        )}
        {long && (
          <Button kind="quiet" onClick={() => setUnfolded(!unfolded)}>
            {unfolded ? "Show fewer" : `Show all ${outcomes.length}`}
          </Button>
        )}
      </div>
      {answer?.passages?.length ? <Passages passages={answer.passages} /> : null}
      {children}
    </article>
  );
}
