import "./batch.css";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { ExpectedColumn } from "../../toolkit/batch/index.ts";
import { Notice } from "../ui/feedback.tsx";
import { useFocusAfterRender } from "../ui/focus.ts";
import { messageOf } from "../ui/format.ts";
import { type Draft, openDraft, readDraft } from "./draft.ts";
import { DropTarget, EmptyState } from "./drop.tsx";
import { backendsOf, Job } from "./job.ts";
import type { BatchViewProps } from "./props.ts";
import { Results } from "./results.tsx";
import { RunCard } from "./run-card.tsx";
import { claimSavedBatch } from "./saved.ts";
import { Setup } from "./setup.tsx";
import { TeachCard } from "./teach-card.tsx";

/** The choices that a job was started with, to change and run again. */
function draftOf({ source, run: { batch } }: Job): Draft {
  const { template, roles, passes, asked } = batch;
  const columnFor = (id: string): ExpectedColumn | null =>
    roles.expected.find(({ question }) => question === id) ?? null;
  return {
    ...readDraft(source),
    text: roles.text,
    expected: new Map(template.questions.map(({ id }) => [id, columnFor(id)])),
    group: roles.group ?? null,
    ignoreOwn: !asked,
    backends: backendsOf(batch),
    fallback: passes.some(({ fallbacks }) => fallbacks),
    reverse: passes.some(({ reversed }) => reversed),
  };
}

export function BatchView(props: BatchViewProps): VNode {
  const [draft, setDraft] = useState<Draft>();
  const [job, setJob] = useState<Job>();
  const [problem, setProblem] = useState<string>();
  const [root, focus] = useFocusAfterRender<HTMLDivElement>();

  useEffect(() => {
    claimSavedBatch()
      .then((saved) => saved && setJob((current) => current ?? new Job(saved, saved.results)))
      .catch((error: unknown) => {
        // Storage that is blocked holds no batch, and a run says so when it cannot save.
        if ((error as Error).name !== "VersionError") return;
        setProblem("A newer version of this page has saved batches here. Reload to get them back.");
      });
  }, []);

  async function open(file: File): Promise<void> {
    try {
      if (job) throw new Error("Export or discard this batch before you open another file.");
      setDraft(await openDraft(file));
      setProblem(undefined);
      focus(".batch-file h2");
    } catch (error) {
      setProblem(`${file.name}: ${messageOf(error)}`);
    }
  }

  function start(created: Job): void {
    setJob(created);
    focus(".batch-actions button");
    void created.work("estimating", props.backends);
  }

  async function leave(old: Job, keepFile: boolean): Promise<void> {
    await old.discard();
    setDraft(keepFile ? draftOf(old) : undefined);
    setJob(undefined);
    setProblem(undefined);
    focus(".batch-file h2", "input[type=file]");
  }

  return (
    <div ref={root}>
      <DropTarget onFile={open}>
        {problem && <Notice tone="error">{problem}</Notice>}
        {job && <RunCard {...props} job={job} onLeave={(keepFile) => leave(job, keepFile)} />}
        {job && <Results job={job} />}
        {job && job.run.done === job.run.total && !job.activity.value && (
          <TeachCard
            {...props}
            dataset={job.run.batch}
            expected={job.expected}
            preferred={backendsOf(job.run.batch)}
          />
        )}
        {!job && draft && (
          <Setup {...props} draft={draft} onChange={setDraft} onFile={open} onStart={start} />
        )}
        {!job && !draft && <EmptyState {...props} onFile={open} />}
      </DropTarget>
    </div>
  );
}
