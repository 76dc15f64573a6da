// Who answered a request, or why nobody did.

import type { ComponentChildren, VNode } from "preact";
import { type Attempt, type BaseResponse, OffhandError } from "../../sdk/index.ts";
import { Button } from "../ui/button.tsx";
import { wordsFor } from "../ui/errors.ts";
import { Badge, Notice } from "../ui/feedback.tsx";
import { formatDuration, messageOf, plural } from "../ui/format.ts";
import { editRelay, relayNamed } from "./relays.ts";

export const MARKED_IN_RED = "Put right what is marked in red, then ask again.";

function describe({ outcome, reason, message, elapsed_ms }: Attempt): string {
  const time = formatDuration(elapsed_ms);
  if (outcome === "answered") return `answered in ${time}.`;
  if (outcome === "escalated") return `was unsure after ${time}, so the next was asked.`;
  return `no answer after ${time}. ${wordsFor(outcome, { reason }) ?? message}`;
}

function Attempts({ attempts }: { attempts: readonly Attempt[] }): VNode {
  return (
    <ol class="attempts" aria-label="Attempts">
      {attempts.map((attempt) => (
        <li key={attempt.backend}>
          <strong>{attempt.backend}</strong>: {describe(attempt)}
        </li>
      ))}
    </ol>
  );
}

export function Provenance({ response }: { response: BaseResponse }): VNode {
  const { backend, remote, elapsed_ms, attempts } = response.provenance;
  const tokens = response.usage.input_tokens;
  return (
    <div class="provenance">
      <p class="row">
        <Badge tone={remote ? "remote" : "local"}>{remote ? "Remote" : "On this device"}</Badge>
        <span>
          Answered by <strong>{backend}</strong>
          {remote && ` (${response.model})`} in {formatDuration(elapsed_ms)}
        </span>
      </p>
      <details open={attempts.length > 1}>
        <summary>{plural(attempts.length, "attempt")}</summary>
        <Attempts attempts={attempts} />
        {tokens !== null && <p>{plural(tokens, "input token")}</p>}
      </details>
    </div>
  );
}

/** The SDK's own words, for whoever runs the site or the relay. */
export function TechnicalDetails({ children }: { children: ComponentChildren }): VNode {
  return (
    <details>
      <summary>Technical details</summary>
      <p class="small">{children}</p>
    </details>
  );
}

/** `message` takes the place of the error's own. A relay that failed can be edited from here. */
export function Failure({ error, message }: { error: unknown; message?: string }): VNode {
  const cause = [error, (error as Error | undefined)?.cause].find(
    (each) => each instanceof OffhandError,
  );
  const attempts = cause?.details.attempts ?? [];
  const failed = attempts.find(
    ({ backend, outcome }) => outcome !== "ineligible" && relayNamed(backend),
  );
  const edit = failed && (
    <Button icon="pencil" onClick={() => editRelay(failed.backend)}>
      Edit the relay
    </Button>
  );
  const words = message ?? messageOf(error);
  return (
    <Notice tone="error" actions={edit}>
      {words}
      {attempts.length > 1 && <Attempts attempts={attempts} />}
      {cause && !words.includes(cause.message) && (
        <TechnicalDetails>{cause.message}</TechnicalDetails>
      )}
    </Notice>
  );
}
