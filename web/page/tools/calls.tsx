import type { ComponentChildren, VNode } from "preact";
import type { IncompleteCall, ToolCall } from "../../sdk/index.ts";
import type { Snippet } from "../code/snippet.ts";
import { Provenance } from "../engine/outcome.tsx";
import { Abridged, CodeButton, Confidence, Losses } from "../forms/parts.tsx";
import { Button, IconButton } from "../ui/button.tsx";
import { useFocusAfterRender } from "../ui/focus.ts";
import { pointerSteps } from "../ui/json.ts";
import { decide, route, runner, startOver, type Turn, turns } from "./conversation.ts";
import { query, threshold, toolEditor, tools } from "./draft.ts";

interface CallRowProps {
  call: ToolCall | IncompleteCall;
  remote: boolean;
  children: ComponentChildren;
}

function CallRow({ call, remote, children }: CallRowProps): VNode {
  const given = Object.entries(call.arguments).map(
    ([name, value]) => `${name}: ${JSON.stringify(value)}`,
  );
  return (
    <li class="call">
      <code>
        <strong class="call-name">{call.name}</strong>({given.join(", ")})
      </code>
      <Confidence share={call.confidence} remote={remote} />
      <div class="row call-report">{children}</div>
      {call.dropped && (
        <div class="call-report">
          <Losses dropped={call.dropped} />
        </div>
      )}
    </li>
  );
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
          <CallRow key={index} call={call} remote={remote}>
            {statusOf(index)}
          </CallRow>
        ))}
        {response.incomplete.map((call, index) => (
          <CallRow key={`incomplete ${index}`} call={call} remote={remote}>
            Not run. Missing: {call.missing.map((at) => pointerSteps(at).join(".")).join(", ")}.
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
            <span class="call-report">No call: the request asks for nothing that a tool does.</span>
            <Confidence share={response.confidence} remote={remote} />
          </li>
        )}
      </ul>
      <Abridged pointers={response.abridged} />
    </article>
  );
}

function snippet(): Snippet | undefined {
  const reading = tools.reading.value;
  if (reading.problem) return undefined;
  const said = query.value || turns.value[0]?.query || toolEditor.kind.starters[0].sample;
  const request = { query: said, tools: reading.value, routing: route.routing.value };
  const use = `for (const call of calls) {
  console.log(call.confidence >= ${threshold.value} ? "Run" : "Confirm", call.name, call.arguments);
}
// Ask for these, and send the reply as the next query, with \`pending: incomplete\`.
for (const call of incomplete) console.log("Ask for", call.missing);`;
  return { task: "call", request, takes: "calls, incomplete", use };
}

export function Calls(): VNode {
  const [latest] = turns.value;
  return (
    <section class="card results" aria-label="Calls">
      <div class="row">
        <h2>Calls</h2>
        <span class="hint grow" role="status">
          {runner.busy.value ? "Working…" : latest ? "Latest first" : "None yet"}
        </span>
        <IconButton icon="again" label="Start over" onClick={startOver} />
        <CodeButton snippet={snippet()} route={route} />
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
