import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import {
  type Dataset,
  type Expected,
  hasChoice,
  InputError,
  LevelNumberingError,
  planPasses,
  plural,
  readExpected,
} from "../../toolkit/batch/index.ts";
import { presentName } from "../engine/backends.ts";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/feedback.tsx";
import { Checkbox } from "../ui/field.tsx";
import { BackendChooser, ExpectedChooser, TextChooser } from "./choosers.tsx";
import { chosenColumns, type Draft, datasetOf, withChoices, withColumns } from "./draft.ts";
import { QuestionsLine } from "./drop.tsx";
import { FileCard, type FileProps } from "./file-card.tsx";
import { Job, problemOf } from "./job.ts";
import type { BatchViewProps } from "./props.ts";
import { actionLabel, SendingNotice } from "./sending.tsx";
import { TeachCard } from "./teach-card.tsx";

interface SetupProps extends BatchViewProps, FileProps {
  onChange: (draft: Draft) => void;
  onStart: (job: Job) => void;
}

function checkExpected(dataset: Dataset): { expected?: Expected; error?: InputError } {
  try {
    return { expected: readExpected(dataset) };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { error };
  }
}

function Choices(props: SetupProps & { dataset: Dataset }): VNode {
  const { draft, dataset, backends, onChange, onStart } = props;
  const { table, roles, template } = dataset;
  const [preparing, setPreparing] = useState<AbortController>();
  const [problem, setProblem] = useState<string>();
  const { expected, error } = useMemo(() => checkExpected(dataset), [dataset]);
  const { choices } = draft;
  const wanted = choices.backends?.map((name) => presentName(backends.choices, name)) ?? [
    backends.chosen,
  ];
  const used = backends.choices.filter(({ name }) => wanted.includes(name));
  const reverse = hasChoice(template) ? choices.reverse === true : undefined;

  // A change during a download must not be followed by a run of the old choices.
  useEffect(() => () => preparing?.abort(), [preparing, draft, template]);
  useEffect(() => setProblem(undefined), [draft, template]);

  async function start(): Promise<void> {
    const stop = new AbortController();
    const targets = used.map(({ name, remote }) => ({ backend: name, remote }));
    const [first, ...fallbacks] = targets;
    const chained = first && choices.fallback && fallbacks.length > 0;
    const passes = planPasses(chained ? [{ ...first, fallbacks }] : targets, reverse === true);
    setPreparing(stop);
    setProblem(undefined);
    try {
      onStart(await Job.create(draft.source, { ...dataset, passes }, backends, stop.signal));
    } catch (failure) {
      setProblem(problemOf(failure));
      setPreparing(undefined);
    }
  }

  return (
    <>
      {draft.own && (
        <Checkbox
          label={`Ask the file's own ${plural(draft.own.template.questions.length, "question")}`}
          checked={!choices.ignoreOwn}
          onChange={(on) =>
            onChange(
              withColumns(withChoices(draft, { ignoreOwn: !on }), table, { expected: undefined }),
            )
          }
        />
      )}
      <div class="batch-choosers">
        <TextChooser
          table={table}
          text={roles.text}
          onChange={(text) => onChange(withColumns(draft, table, { text }))}
        />
        <ExpectedChooser
          table={table}
          template={template}
          roles={roles}
          unclear={error instanceof LevelNumberingError ? error.question : undefined}
          onChange={(id, source) => {
            const sources = new Map(chosenColumns(draft, table).expected).set(id, source);
            onChange(withColumns(draft, table, { expected: sources }));
          }}
          onGroup={(group) => onChange(withColumns(draft, table, { group }))}
        />
        <BackendChooser
          choices={backends.choices}
          names={used.map(({ name }) => name)}
          onNames={(names) => onChange(withChoices(draft, { backends: names }))}
          fallback={choices.fallback === true}
          onFallback={(fallback) => onChange(withChoices(draft, { fallback }))}
          reverse={reverse}
          onReverse={(reverse) => onChange(withChoices(draft, { reverse }))}
        />
      </div>
      {expected?.notes.map((note) => (
        <Notice key={note}>{note}</Notice>
      ))}
      {error && <Notice tone="error">{error.message}</Notice>}
      {problem && <Notice tone="error">{problem}</Notice>}
      <SendingNotice used={used} what="up to six rows" />
      <div class="row spread">
        <div class="row">
          <Button
            kind={preparing ? "plain" : "primary"}
            disabled={!preparing && (error !== undefined || !roles.text.length || !used.length)}
            onClick={preparing ? () => preparing.abort() : start}
          >
            {preparing ? "Cancel" : actionLabel("estimate the time", used)}
          </Button>
          <span class="hint">
            {preparing ? "Getting ready…" : "It tries a few rows, then waits for you."}
          </span>
        </div>
        {!dataset.asked && <QuestionsLine {...props} />}
      </div>
      {expected && roles.text.length > 0 && (
        <TeachCard {...props} expected={expected} preferred={used.map(({ name }) => name)} />
      )}
    </>
  );
}

export function Setup(props: SetupProps): VNode {
  const { draft, template } = props;
  const { table } = draft;
  const dataset = useMemo(
    () => table && datasetOf(draft, table, template),
    [draft, table, template],
  );
  return (
    <>
      <FileCard {...props} roles={dataset?.roles} />
      {dataset && <Choices {...props} dataset={dataset} />}
    </>
  );
}
