import type { VNode } from "preact";
import type { GenerateResponse } from "../../sdk/index.ts";
import { Failure } from "../engine/outcome.tsx";
import { CopyButton } from "../ui/copy-button.tsx";
import { formatCount, formatDuration, formatPercent } from "../ui/format.ts";
import { generating, type Output, output } from "./generator.ts";
import { currentFailure, failureIsPlaced } from "./problems.ts";

const MARKED = "Put right what is marked in red, then generate again.";

function ending({ response, shape }: Output): string {
  if (!response) return "Stopped before the end";
  if (response.finish_reason === "stop") return "Finished";
  if (response.finish_reason === "max_sentences") return "Ended at the sentence limit";
  return shape === "text" ? "Cut at the token limit" : "Closed early to fit the token limit";
}

function Stats({ response }: { response: GenerateResponse }): VNode | null {
  const { stats, usage, provenance } = response;
  if (!stats) return null;
  const figures = {
    "Tokens a second": stats.tokens_per_second.toFixed(1),
    "Tokens in": formatCount(usage.input_tokens ?? 0),
    "Tokens out": formatCount(usage.output_tokens ?? 0),
    Time: formatDuration(provenance.elapsed_ms),
    "Reused tokens": formatCount(stats.cached_tokens),
    "Forced tokens": formatCount(stats.forced_tokens),
    "Repeated runs": formatPercent(stats.repeated_share),
    Seed: String(stats.seed),
    ...(stats.mean_surprisal !== undefined && {
      "Mean surprisal": `${stats.mean_surprisal.toFixed(2)} nats`,
    }),
  };
  return (
    <dl class="stats">
      {Object.entries(figures).map(([name, figure]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd class="number">{figure}</dd>
        </div>
      ))}
    </dl>
  );
}

export function OutputCard(): VNode {
  const written = output.value;
  const failed = currentFailure.value;
  const text = written?.text.trimStart();
  const idle = written ? ending(written) : "Nothing yet";
  return (
    <section class="card stack tight" aria-label="Output">
      <div class="row">
        <h2>Output</h2>
        <span class="hint" role="status">
          {generating.value ? "Writing…" : idle}
        </span>
      </div>
      {failed && (
        <Failure error={failed.error} message={failureIsPlaced.value ? MARKED : undefined} />
      )}
      <p class={written?.shape === "schema" ? "generated mono" : "generated"}>{text}</p>
      {text && !generating.value && <CopyButton text={text} label="Copy" />}
      {written?.response && <Stats response={written.response} />}
    </section>
  );
}
