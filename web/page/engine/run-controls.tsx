import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/feedback.tsx";
import { Checkbox, type Choice, SelectField } from "../ui/field.tsx";
import { formatBytes, formatPercent } from "../ui/format.ts";
import type { BackendChoice, PageTask } from "./backends.ts";
import { LoadProgress } from "./load-progress.tsx";
import { TechnicalDetails } from "./outcome.tsx";
import { relays } from "./relays.ts";
import type { Route } from "./route.ts";
import type { Runner } from "./runner.ts";
import { connected, loader, preferredBackend, warm } from "./session.ts";
import { siteModels } from "./site-models.ts";
import { Waiting } from "./waiting.tsx";

const DOUBTS = [
  [0.3, "Also when it is very unsure of an answer"],
  [0.5, "Also when it is fairly unsure of an answer"],
  [0.7, "Also when it is a little unsure of an answer"],
  [0.9, "Also when it is not almost certain"],
] as const;

/** A threshold is on the confidence. Ask shows probabilities, so a figure would be misread there. */
function thresholdsFor(task: PageTask): Choice<string>[] {
  const doubts = DOUBTS.map(([share, words]) => ({
    value: String(share),
    label: task === "evaluate" ? words : `Also when a confidence is under ${formatPercent(share)}`,
  }));
  return [{ value: "0", label: "Only on failure" }, ...doubts];
}

const WORDS: Record<PageTask, { verb: string; lacking: string }> = {
  evaluate: { verb: "Ask", lacking: "answers questions. A relay can answer them" },
  call: { verb: "Run", lacking: "calls tools. A relay to a chat server can call them" },
  extract: { verb: "Extract", lacking: "extracts records. A relay to a chat server can" },
};

function describe({ name, remote, downloadBytes }: BackendChoice): string {
  if (remote) return `${name} (remote)`;
  return `${name} (${downloadBytes ? `${formatBytes(downloadBytes)} download` : "on this device"})`;
}

function actionLabel({ task, chosen, downloadBytes }: Route): string {
  const { verb } = WORDS[task];
  if (chosen.value?.remote) return `Send and ${verb.toLowerCase()}`;
  if (downloadBytes.value === 0) return verb;
  return `Download ${formatBytes(downloadBytes.value)} and ${verb.toLowerCase()}`;
}

function Fallback({ route }: { route: Route }): VNode {
  const { spares, fallsBack, fallbackNames, escalateBelow } = route;
  return (
    <div class="stack tight small">
      <Checkbox
        label={`If it cannot answer, ask ${spares.value.map(describe).join(", then ")}`}
        checked={fallsBack.value}
        onChange={(on) => {
          fallbackNames.value = on ? spares.value.map(({ name }) => name) : [];
        }}
      />
      {fallsBack.value && (
        <SelectField
          label="When to ask the next"
          hideLabel
          value={String(escalateBelow.value)}
          options={thresholdsFor(route.task)}
          onChange={(share) => {
            escalateBelow.value = Number(share);
          }}
        />
      )}
    </div>
  );
}

function ModelNote({ name, task }: { name: string; task: PageTask }): VNode {
  const memory = siteModels.value?.find((model) => model.name === name)?.plans[task]?.memory;
  return (
    <p class="hint">
      What this view needs of the {name} model is downloaded once, from this site, and then works
      offline.
      {memory && ` It needs about ${formatBytes(memory)} of memory.`} Your text stays on this
      device.
    </p>
  );
}

/** Loads the route's backends that cost no download, so that preflight knows their limits. */
function useWarmBackends(route: Route, active: boolean): void {
  const free = route.backends.value.filter(({ downloadBytes }) => active && downloadBytes === 0);
  const names = free.map(({ name }) => name);
  useEffect(() => {
    // If it fails, asking will fail in the same way and show why.
    if (names.length > 0) warm(route.task, names).catch(() => undefined);
  }, [names.join("\n"), relays.value]);
}

interface RunControlsProps {
  route: Route;
  runner: Runner;
  onRun: () => void;
  /** Whether its view is the one that is shown. */
  active: boolean;
  /** Goes beside the button. */
  children?: ComponentChildren;
}

export function RunControls(props: RunControlsProps): VNode | null {
  const { route, runner, onRun, active, children } = props;
  useWarmBackends(route, active);
  const backend = route.chosen.value;
  const choices = route.choices.value;
  if (!siteModels.value || !active) return null;
  if (choices.length === 0) {
    return <Notice>This site has no model that {WORDS[route.task].lacking}.</Notice>;
  }
  const loading = loader.loading.value !== undefined;
  const toDownload = route.backends.value.find(({ downloadBytes }) => downloadBytes > 0);
  const uncached = connected.value.find(({ cached }) => cached === false);
  return (
    <div class="stack tight">
      <div class={route.isLocal.value ? "row run-row" : "row run-row leaves-device"}>
        <Button
          kind="primary"
          icon={route.isLocal.value ? undefined : "send"}
          onClick={onRun}
          disabled={!backend}
        >
          {actionLabel(route)}
        </Button>
        {runner.busy.value && !loading && <Button onClick={() => runner.stop()}>Stop</Button>}
        <span class="grow small">{children}</span>
        {(choices.length > 1 || !backend) && (
          <SelectField
            label="Answer with"
            hideLabel
            value={backend?.name ?? ""}
            options={choices.map((each) => ({ value: each.name, label: describe(each) }))}
            onChange={(name) => {
              preferredBackend[route.task].value = name;
            }}
          />
        )}
      </div>
      {runner.busy.value && !loading && !route.isLocal.value && (
        <Waiting who={route.backends.value.map(({ name }) => name).join(" or ")} />
      )}
      {backend && route.spares.value.length > 0 && <Fallback route={route} />}
      <LoadProgress loader={loader} />
      {toDownload && !loading && <ModelNote name={toDownload.name} task={route.task} />}
      {uncached && (
        <div class="hint">
          This browser did not store the model, so the next visit has to download it again. Its
          storage may be full or blocked.
          <TechnicalDetails>{uncached.cache_reason}</TechnicalDetails>
        </div>
      )}
    </div>
  );
}
