import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { OffhandError } from "../../sdk/index.ts";
import {
  changedBackend,
  failuresIn,
  formatEstimate,
  type Results,
  routeName,
  targetsOf,
} from "../../toolkit/batch/index.ts";
import { Failure } from "../engine/outcome.tsx";
import { Waiting } from "../engine/waiting.tsx";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Notice, ProgressBar } from "../ui/feedback.tsx";
import { formatCount, messageOf, plural } from "../ui/format.ts";
import { backendsOf, type Job } from "./job.ts";
import type { BatchViewProps } from "./props.ts";
import { actionLabel, SendingNotice } from "./sending.tsx";

interface RunCardProps extends BatchViewProps {
  job: Job;
  onLeave: (keepFile: boolean) => void;
}

/** Changes only with the job's state, so that a screen reader is not told of every row. */
function statusOf({ run, activity, started }: Job, trialFailed: boolean): string {
  if (activity.value) return activity.value === "estimating" ? "Timing a few rows…" : "Running…";
  if (run.done === run.total) return "Finished.";
  if (trialFailed) return "The trial failed, so there is no estimate.";
  const rest = `the other ${plural(run.total - run.done, "row")}`;
  if (run.remainingMs === undefined) return started.value ? "Paused." : "Ready.";
  return `${started.value ? "Paused. " : ""}About ${formatEstimate(run.remainingMs)} for ${rest}.`;
}

/** A backend that answered some rows under another name, before its relay was edited. */
function formerBackend(results: Results, names: readonly string[]): string | undefined {
  return results
    .flat()
    .flatMap((outcome) => (outcome && "provenance" in outcome ? outcome.provenance.backend : []))
    .find((backend) => !names.includes(backend));
}

/** On its own, so that only this is redrawn for each row. */
function RowWait({ job }: { job: Job }): VNode | null {
  const wait = job.wait.value;
  return wait ? <Waiting key={wait} who={wait.backend} pauseMs={wait.pauseMs} /> : null;
}

interface LeaveDialogProps {
  job: Job;
  keepFile: boolean;
  onConfirm: () => void;
  onClose: () => void;
}

function LeaveDialog({ job, keepFile, onConfirm, onClose }: LeaveDialogProps): VNode {
  return (
    <Dialog title={keepFile ? "Change the settings?" : "Discard this batch?"} onClose={onClose}>
      <p>
        The answers for {plural(job.run.done, "row")} will be deleted from this browser
        {keepFile ? ". The file stays open, to run again." : ", with its copy of the file."}
      </p>
      <div class="row">
        <Button kind="danger" icon="trash" onClick={onConfirm}>
          Delete the answers
        </Button>
        <Button icon="download" onClick={() => job.export()}>
          Export them first
        </Button>
        <Button kind="quiet" onClick={onClose}>
          Keep them
        </Button>
      </div>
    </Dialog>
  );
}

export function RunCard({ job, template, backends, onLeave }: RunCardProps): VNode {
  const [leaving, setLeaving] = useState<{ keepFile: boolean }>();
  const { run } = job;
  const { batch, done, total, remainingMs } = run;
  const revision = job.revision.value;
  const busy = job.activity.value !== undefined;
  const finished = !busy && done === total;
  const names = backendsOf(batch);
  const used = backends.choices.filter(({ name }) => names.includes(name));
  const missing = batch.passes
    .flatMap(targetsOf)
    .find(({ backend }) => !used.some(({ name }) => name === backend));
  const stale =
    !batch.asked && JSON.stringify(template.questions) !== JSON.stringify(batch.template.questions);
  const failures = useMemo(() => failuresIn(run.results), [run, revision]);
  const failedRows = failures.length;
  const lastFailure = failures.at(-1);
  const rowError = lastFailure && OffhandError.from(lastFailure.error);
  const trialFailed =
    !job.started.value && !finished && failedRows > 0 && remainingMs === undefined;
  const former = useMemo(() => formerBackend(run.results, names), [run, revision]);
  const changed = useMemo(() => changedBackend(run.results, "revision"), [run, revision]);
  const moved = useMemo(() => changedBackend(run.results, "kernel"), [run, revision]);

  useEffect(() => {
    if (missing && busy) job.cancel();
    else if (missing) job.followEdits(backends.choices);
  }, [job, missing, busy, backends.choices]);

  function retry(activity: "estimating" | "running"): void {
    run.retryFailures();
    void job.work(activity, backends);
  }

  const onward = trialFailed
    ? { action: "try again", press: () => retry("estimating") }
    : {
        action: job.started.value ? "resume" : "run all rows",
        press: () => void job.work("running", backends),
      };

  // One button throughout, so that it keeps the focus as the job goes on.
  const main = busy
    ? { label: "Cancel", press: () => job.cancel() }
    : finished
      ? { label: "Export CSV", press: () => job.export() }
      : { label: actionLabel(onward.action, used), press: onward.press };

  return (
    <div class="card stack">
      <div class="batch-title">
        <h2>{job.source.name}</h2>
        <span class="muted">
          {batch.asked ? "Its own questions" : batch.template.name}, on{" "}
          {[...new Set(batch.passes.map(routeName))].join(" and ")}
        </span>
      </div>
      <div class="stack tight">
        <div class="row spread">
          <strong role="status">{statusOf(job, trialFailed)}</strong>
          <span class="muted number batch-count">
            {formatCount(done)} of {plural(total, "row")}
            {job.activity.value === "running" && remainingMs && !job.isHeldUp.value
              ? `, about ${formatEstimate(remainingMs)} left`
              : ""}
          </span>
        </div>
        <ProgressBar label="Rows finished" share={done / total} />
      </div>
      {job.error.value !== undefined && <Failure error={job.error.value} />}
      {rowError && !busy && job.error.value === undefined && (
        <Failure
          error={rowError}
          message={`${plural(failedRows, "row")} failed. ${messageOf(rowError)}`}
        />
      )}
      {job.unsaved.value && (
        <Notice tone="error">
          This browser's storage is full or blocked, so a reload would lose these answers. Export
          them before you leave.
        </Notice>
      )}
      {missing && (!finished || failedRows > 0) && (
        <Notice>
          {missing.remote
            ? `The relay to ${missing.backend} is off. Turn it on again to go on.`
            : `The model ${missing.backend} is not available here.`}
        </Notice>
      )}
      {changed && (
        <Notice>
          The model {changed} has changed since this batch began, so these answers come from two
          versions of it. To get them all from one, choose Change settings.
        </Notice>
      )}
      {moved && (
        <Notice>
          The model {moved} did not run in the same way for all rows, as when the graphics card
          stops being available. No answer is lost, but probabilities differ slightly between the
          two ways.
        </Notice>
      )}
      {former && (
        <Notice>
          Some of these answers came from {former}, before the relay was edited. To get them all
          from one model, choose Change settings.
        </Notice>
      )}
      {stale && (
        <Notice>
          The questions in the editor are not the ones that this batch asks. To use them, choose
          Change settings.
        </Notice>
      )}
      {!finished && <SendingNotice used={used} what="every row" />}
      <div class="row spread batch-actions">
        <div class="row">
          <Button
            kind={busy ? "plain" : "primary"}
            icon={busy ? "stop" : finished ? "download" : undefined}
            disabled={missing && !busy && !finished}
            onClick={main.press}
          >
            {main.label}
          </Button>
          {!finished && (
            <Button icon="download" onClick={() => job.export()}>
              Export CSV
            </Button>
          )}
          {!busy && !missing && !trialFailed && failedRows > 0 && (
            <Button onClick={() => retry("running")}>
              {actionLabel(`retry ${plural(failedRows, "failed row")}`, used)}
            </Button>
          )}
        </div>
        <div class="row">
          <Button kind="quiet" icon="pencil" onClick={() => setLeaving({ keepFile: true })}>
            Change settings
          </Button>
          <Button kind="quiet" icon="trash" onClick={() => setLeaving({ keepFile: false })}>
            Discard
          </Button>
        </div>
      </div>
      <RowWait job={job} />
      {!job.unsaved.value && (
        <p class="hint">The file and its answers stay in this browser until you discard them.</p>
      )}
      {leaving && (
        <LeaveDialog
          job={job}
          keepFile={leaving.keepFile}
          onConfirm={() => onLeave(leaving.keepFile)}
          onClose={() => setLeaving(undefined)}
        />
      )}
    </div>
  );
}
