import type { ComponentChildren, VNode } from "preact";
import type { IncompleteCall, ToolCall } from "../../sdk/index.ts";
import { pointerSteps } from "../../sdk/wording/outline.ts";
import { nameArgument } from "../../sdk/wording/questions.ts";
import type { Snippet } from "../code/snippet.ts";
import { Provenance } from "../engine/outcome.tsx";
import { CONVENTIONS_NOTE, conventions } from "../forms/conventions.ts";
import {
  Abridged,
  CodeButton,
  Confidence,
  FieldName,
  Losses,
  OriginNote,
} from "../forms/parts.tsx";
import { isDoubtful, showValue, valuesOf } from "../forms/values.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { Badge } from "../ui/feedback.tsx";
import { useFocusAfterRender } from "../ui/focus.ts";
import {
  decide,
  isDismissal,
  parametersOf,
  route,
  runner,
  startOver,
  type Turn,
  turns,
} from "./conversation.ts";
import { query, threshold, toolEditor, tools } from "./draft.ts";

interface CallRowProps {
  call: ToolCall | IncompleteCall;
  turn: Turn;
  children: ComponentChildren;
}

function CallRow({ call, turn, children }: CallRowProps): VNode {
  const { remote } = turn.response.provenance;
  const said = turns.value.map(({ query }) => query).join("\n");
  const given = Object.entries(call.arguments).map(
    ([name, value]) => `${name}: ${showValue(value, said)}`,
  );
  const noted = valuesOf(
    call.arguments,
    call.fields,
    parametersOf(turn.outlines, call.name),
  ).filter(({ origin, confidence }) => origin === "default" || isDoubtful(confidence, remote));
  return (
    <li class="call">
      <code>
        <strong class="call-name">{call.name}</strong>({given.join(", ")})
      </code>
      {!("missing" in call) && <Confidence share={call.confidence} remote={remote} />}
      <div class="call-notes">
        {noted.map(({ pointer, origin }) => (
          <p key={pointer}>
            <FieldName pointer={pointer} />{" "}
            {origin === "read" ? (
              <Badge tone="error">doubtful</Badge>
            ) : (
              <OriginNote origin={origin} />
            )}
          </p>
        ))}
        <Losses dropped={call.dropped} />
      </div>
      <div class="row call-report">{children}</div>
    </li>
  );
}

function lacking({ name, missing }: IncompleteCall, turn: Turn): string {
  const parameters = parametersOf(turn.outlines, name);
  return missing.map((pointer) => nameArgument(parameters, pointerSteps(pointer))).join(", ");
}

function refusal(turn: Turn): string {
  if (isDismissal(turn)) return "The question is dropped.";
  return turn.pending.length > 0
    ? "No call: this neither answers the question nor asks for something that a tool does."
    : "No call: the request asks for nothing that a tool does.";
}

function TurnBlock({ turn }: { turn: Turn }): VNode {
  const { response, reports } = turn;
  const { remote } = response.provenance;
  const [root, focusNext] = useFocusAfterRender<HTMLElement>();

  function answer(agreed: boolean): void {
    focusNext("button", "h3");
    decide(turn, agreed);
  }
  function statusOf(index: number): ComponentChildren {
    if (index !== reports.length) return reports[index] ?? "Waits for the call before it.";
    return (
      <>
        <strong class="grow">Not sure enough. Do this?</strong>
        <Button icon="check" onClick={() => answer(true)}>
          Do it
        </Button>
        <Button kind="quiet" onClick={() => answer(false)}>
          Skip
        </Button>
      </>
    );
  }

  return (
    <article class={remote ? "turn leaves-device" : "turn"} ref={root}>
      <h3 tabIndex={-1} dir="auto">
        {turn.query}
      </h3>
      <ul class="plain-list">
        {response.calls.map((call, index) => (
          <CallRow key={index} call={call} turn={turn}>
            {statusOf(index)}
          </CallRow>
        ))}
        {response.incomplete.map((call, index) => (
          <CallRow key={`incomplete ${index}`} call={call} turn={turn}>
            Not run. It needs {lacking(call, turn)}.
          </CallRow>
        ))}
        {response.unhandled?.map((words, index) => (
          <li class="call" key={`unhandled ${index}`}>
            <span class="call-report">
              No call for <q dir="auto">{words}</q>
            </span>
          </li>
        ))}
        {response.outcome === "refused" && (
          <li class="call">
            <span class="call-report">{refusal(turn)}</span>
            {turn.pending.length === 0 && (
              <Confidence share={response.confidence} remote={remote} />
            )}
          </li>
        )}
      </ul>
      <Abridged pointers={response.abridged} />
    </article>
  );
}

const isCurrent = (turn: Turn): boolean => turn.toolsText === tools.text.value;

/** The latest turn's request, with the calls that it answered. Before any, the one that is typed. */
function snippet(latest: Turn | undefined): Snippet | undefined {
  const reading = tools.reading.value;
  if (reading.problem) return undefined;
  const { now, locale } = latest ?? conventions();
  const request = {
    query: latest?.query ?? (query.value.trim() || toolEditor.kind.starters[0].sample),
    pending: latest?.pending.length && isCurrent(latest) ? latest.pending : undefined,
    tools: reading.value,
    now,
    locale,
    routing: route.routing.value,
  };
  const use = `${CONVENTIONS_NOTE}
for (const call of calls) {
  console.log(call.confidence >= ${threshold.value} ? "Run" : "Confirm", call.name, call.arguments);
}
// Ask for these, and send the reply as the next query, with \`pending: incomplete\`.
for (const call of incomplete) console.log("Ask for", call.missing);
for (const words of unhandled ?? []) console.log("No call for", words);
if (outcome === "refused") console.log("No call");`;
  return { task: "call", request, takes: "outcome, calls, incomplete, unhandled", use };
}

function status(latest: Turn | undefined): string {
  if (runner.busy.value) return "Working…";
  if (!latest) return "None yet";
  return isCurrent(latest) ? "Latest first" : "Tools edited since";
}

export function Calls(): VNode {
  const [latest] = turns.value;
  return (
    <section class="card results" aria-label="Calls">
      <div class="row">
        <h2>Calls</h2>
        <span class="hint grow" role="status">
          {status(latest)}
        </span>
        <IconButton icon="again" label="Start over" onClick={startOver} />
        <CodeButton snippet={snippet(latest)} route={route} />
      </div>
      <div role="log" aria-label="Requests and their calls">
        {turns.value.map((turn) => (
          <TurnBlock key={turn.id} turn={turn} />
        ))}
      </div>
      {latest && <Provenance response={latest.response} />}
    </section>
  );
}
