import "./batch.css";
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { ExpectedColumn, ReadOptions } from "../../toolkit/batch/index.ts";
import { Notice } from "../ui/feedback.tsx";
import { useFocusAfterRender } from "../ui/focus.ts";
import { messageOf } from "../ui/format.ts";
import { view } from "../ui/views.ts";
import { type Draft, divisionOf, openDraft, readDraft } from "./draft.ts";
import { DropTarget, EmptyState } from "./drop.tsx";
import { backendsOf, Job } from "./job.ts";
import { KeptList } from "./kept-list.tsx";
import type { BatchViewProps } from "./props.ts";
import { Results } from "./results.tsx";
import { RunCard } from "./run-card.tsx";
import {
  claim,
  claimLatest,
  deleteBatch,
  newBatchId,
  ownId,
  type Saved,
  saveDraft,
} from "./saved.ts";
import { Setup } from "./setup.tsx";
import { TeachCard } from "./teach-card.tsx";

const GONE = "The file is now open in another tab, or was discarded there.";

/** The choices that a job was started with, to change and run again. */
function draftOf({ source, run: { batch } }: Job): Promise<Draft> {
  const { template, table, roles, passes, asked } = batch;
  const columnFor = (id: string): ExpectedColumn | null =>
    roles.expected.find(({ question }) => question === id) ?? null;
  const chosen = {
    text: roles.text,
    expected: new Map(template.questions.map(({ id }) => [id, columnFor(id)])),
    group: roles.group ?? null,
  };
  const choices = {
    columns: { [divisionOf(table)]: chosen },
    ignoreOwn: !asked,
    backends: backendsOf(batch),
    fallback: passes.some(({ fallbacks }) => fallbacks),
    reverse: passes.some(({ reversed }) => reversed),
  };
  return readDraft({ id: newBatchId(), source, choices });
}

export function BatchView(props: BatchViewProps): VNode {
  const [draft, setDraft] = useState<Draft>();
  const [job, setJob] = useState<Job>();
  const [problem, setProblem] = useState<string>();
  const [unsaved, setUnsaved] = useState(false);
  const [root, focus] = useFocusAfterRender<HTMLDivElement>();
  const changes = useRef(0);
  /** Effects can run late, and what they restore must not replace a file that was just chosen. */
  const hasChosen = useRef(false);

  /** Reading takes time. The check that this gives fails once a later change has begun. */
  function beginChange(): () => boolean {
    const mine = ++changes.current;
    return () => mine === changes.current;
  }

  function show(next: Draft | Job | undefined): void {
    beginChange();
    setJob(next instanceof Job ? next : undefined);
    setDraft(next instanceof Job ? undefined : next);
    setProblem(undefined);
  }

  function edit(next: Draft): void {
    show(next);
    saveDraft(next).then(
      () => setUnsaved(false),
      () => setUnsaved(true),
    );
  }

  async function restore(
    claiming: Promise<Saved | undefined>,
    ifGone?: string,
    ...focused: string[]
  ): Promise<void> {
    const isLatest = beginChange();
    try {
      const saved = await claiming;
      const next =
        saved && ("batch" in saved ? new Job(saved, saved.results) : await readDraft(saved));
      if (!isLatest()) return;
      if (next) show(next);
      else setProblem(ifGone);
      focus(...focused);
    } catch (error) {
      // Storage that is blocked holds no batch, and a run says so when it cannot save.
      if ((error as Error).name !== "VersionError") return;
      setProblem("A newer version of this page has saved batches here. Reload to get them back.");
    }
  }

  useEffect(() => {
    const id = ownId.peek();
    if (id && !hasChosen.current) void restore(claim(id), GONE);
  }, []);

  // A new tab that is opened for another view leaves the batches alone.
  const isShown = view.value === "batch";
  useEffect(() => {
    if (isShown && ownId.peek() === null && !hasChosen.current) void restore(claimLatest());
  }, [isShown]);

  async function open(file: File): Promise<void> {
    try {
      if (job) throw new Error("Export or discard this batch before you open another file.");
      hasChosen.current = true;
      const isLatest = beginChange();
      const opened = await openDraft(file, props.template);
      if (!isLatest()) return;
      edit(opened);
      focus(".batch-file h2");
    } catch (error) {
      setProblem(`${file.name}: ${messageOf(error)}`);
    }
  }

  function openKept(id: string): void {
    void restore(claim(id), GONE, ".batch-file h2", ".batch-actions button");
  }

  async function reread(old: Draft, options: ReadOptions): Promise<void> {
    const isLatest = beginChange();
    const next = await readDraft({ ...old, source: { ...old.source, options } });
    if (!isLatest()) return;
    edit(next);
    // The buttons that were pressed are gone.
    if (old.readings) focus(".batch-file h2");
  }

  function start(created: Job): void {
    show(created);
    focus(".batch-actions button");
    void created.work("estimating", props.backends);
  }

  async function discard({ id }: Draft): Promise<void> {
    beginChange();
    // Storage that is blocked has nothing to delete.
    await deleteBatch(id).catch(() => undefined);
    show(undefined);
    focus("input[type=file]");
  }

  async function leave(old: Job, keepFile: boolean): Promise<void> {
    const next = keepFile ? await draftOf(old) : undefined;
    await old.discard();
    if (next) edit(next);
    else show(undefined);
    focus(".batch-file h2", "input[type=file]");
  }

  return (
    <div ref={root}>
      <DropTarget onFile={open}>
        {problem && <Notice tone="error">{problem}</Notice>}
        {job && <RunCard {...props} job={job} onLeave={(keepFile) => leave(job, keepFile)} />}
        {job && <Results key={job} job={job} />}
        {job && job.run.done === job.run.total && !job.activity.value && (
          <TeachCard
            {...props}
            dataset={job.run.batch}
            expected={job.expected}
            preferred={backendsOf(job.run.batch)}
          />
        )}
        {draft && (
          <Setup
            {...props}
            draft={draft}
            unsaved={unsaved}
            onChange={edit}
            onReread={(options) => reread(draft, options)}
            onFile={open}
            onDiscard={() => discard(draft)}
            onStart={start}
          />
        )}
        {!job && !draft && <EmptyState {...props} onFile={open} />}
        {!job?.activity.value && !job?.unsaved.value && <KeptList onOpen={openKept} />}
      </DropTarget>
    </div>
  );
}
