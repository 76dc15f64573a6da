import type { VNode } from "preact";
import type { IncompleteCall } from "../../sdk/index.ts";
import { choicesOf, pointerSteps, schemaAt } from "../../sdk/wording/outline.ts";
import { describeArgument, MOST_CHOICES, questionFor } from "../../sdk/wording/questions.ts";
import { Failure } from "../engine/outcome.tsx";
import { RunControls } from "../engine/run-controls.tsx";
import { Button } from "../ui/button.tsx";
import { Field, TextField } from "../ui/field.tsx";
import { useFocusAfterRender } from "../ui/focus.ts";
import { formatPercent } from "../ui/format.ts";
import {
  dropPending,
  parametersOf,
  pending,
  route,
  runner,
  send,
  suggest,
  turns,
} from "./conversation.ts";
import { outlines, query, threshold } from "./draft.ts";
import { misfit } from "./misfit.ts";

const IDEAS = [
  "Turn on the kitchen lights and play some jazz",
  "Close the blinds",
  "Set the heating to 22 degrees",
  "Order me a pizza",
];

function Suggestions(props: { words: readonly string[]; onPick: (words: string) => void }): VNode {
  return (
    <>
      {props.words.map((words) => (
        <button key={words} type="button" class="chip" onClick={() => props.onPick(words)}>
          {words}
        </button>
      ))}
    </>
  );
}

interface FollowUpProps {
  call: IncompleteCall;
  onPick: (words: string) => void;
  onDrop: () => void;
}

/** Asks for one missing argument at a time. */
function FollowUp({ call, onPick, onDrop }: FollowUpProps): VNode {
  const steps = pointerSteps(call.missing[0] ?? "");
  const parameters = parametersOf(outlines.value, call.name);
  const schema = schemaAt(parameters, steps);
  const choices = choicesOf(schema);
  const [latest] = turns.value;
  const unfit = latest && misfit(call, parameters, latest);
  return (
    <div class="follow-up stack tight">
      {unfit && (
        <p class="problem">
          “<bdi>{unfit}</bdi>” does not fit.
        </p>
      )}
      <p class="follow-up-question">{questionFor(parameters, steps)}</p>
      <p class="hint">
        <code>{call.name}</code> needs {describeArgument(parameters, steps)}.
        {typeof schema.description === "string" && (
          <> The tool describes it as “{schema.description}”.</>
        )}
      </p>
      <div class="row">
        <Suggestions words={choices.length > MOST_CHOICES ? [] : choices} onPick={onPick} />
        <Button kind="quiet" onClick={onDrop}>
          Never mind
        </Button>
      </div>
    </div>
  );
}

function Threshold(): VNode {
  const share = threshold.value;
  const words =
    share > 0 ? `Ask me first under ${formatPercent(share)} confidence` : "Never ask me first";
  return (
    <div class="threshold">
      <Field label={words}>
        {(control) => (
          <input
            {...control}
            type="range"
            min={0}
            max={100}
            step={5}
            value={Math.round(share * 100)}
            onInput={(event) => {
              threshold.value = event.currentTarget.valueAsNumber / 100;
            }}
          />
        )}
      </Field>
    </div>
  );
}

export function RequestCard({ controlsHome }: { controlsHome: boolean }): VNode {
  const [root, focusNext] = useFocusAfterRender<HTMLElement>();
  const [unfinished] = pending.value;
  const failed = runner.failure.value;

  function submit(event: Event): void {
    event.preventDefault();
    void send();
  }
  function pick(words: string): void {
    focusNext(".run-row button");
    suggest(words);
  }
  function drop(): void {
    focusNext("input");
    dropPending();
  }

  return (
    <section class="card stack" aria-label="Request" ref={root}>
      <div>
        <div role="status">
          {unfinished && <FollowUp call={unfinished} onPick={pick} onDrop={drop} />}
        </div>
        <form onSubmit={submit}>
          <TextField
            label="Request"
            hideLabel
            class="spoken"
            placeholder={unfinished ? "Reply, or ask for something else" : "Say what you want"}
            value={query.value}
            onInput={(typed) => {
              query.value = typed;
            }}
          />
        </form>
        {controlsHome && !unfinished && (
          <div class="row ideas">
            <Suggestions words={IDEAS} onPick={pick} />
          </div>
        )}
      </div>
      <RunControls route={route} runner={runner} onRun={send} active>
        <Threshold />
      </RunControls>
      {failed && <Failure error={failed.error} />}
    </section>
  );
}
