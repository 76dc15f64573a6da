import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { LoadProgress } from "../engine/load-progress.tsx";
import { TechnicalDetails } from "../engine/outcome.tsx";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/feedback.tsx";
import { SelectField, TextField } from "../ui/field.tsx";
import { formatBytes, messageOf } from "../ui/format.ts";
import { schemaBlocksRequest } from "./form.ts";
import { generate, generating, generatorLoader, loadedModel, stopGenerating } from "./generator.ts";
import {
  CUSTOM,
  customAddress,
  lookUpCustom,
  preferredSource,
  type Source,
  source,
  sources,
} from "./sources.ts";

function CustomAddress(): VNode {
  const [problem, setProblem] = useState<Error>();
  const [busy, setBusy] = useState(false);
  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    setBusy(true);
    setProblem(
      await lookUpCustom().then(
        () => undefined,
        (error) => error,
      ),
    );
    setBusy(false);
  }
  return (
    <form class="custom-address" onSubmit={submit}>
      <TextField
        label="Address of a pack"
        hideLabel
        hint="A pack, a .gguf file or hf:owner/name. Looking it up reads its size, not its weights."
        placeholder="https://example.org/models/chat/"
        value={customAddress.value}
        problems={problem ? [messageOf(problem)] : []}
        onInput={(address) => {
          customAddress.value = address;
          setProblem(undefined);
        }}
      />
      <Button type="submit">{busy ? "Looking…" : "Look up"}</Button>
      {problem && <TechnicalDetails>{problem.message}</TechnicalDetails>}
    </form>
  );
}

function DownloadNote({ from }: { from: Source }): VNode {
  const size = formatBytes(from.downloadBytes);
  if (!from.thirdParty) {
    return (
      <p class="hint">The model is downloaded once, from this site, and then works offline.</p>
    );
  }
  return (
    <Notice tone="remote">
      <strong>
        This downloads {size} from {from.thirdParty}, a third party,
      </strong>{" "}
      which sees your IP address but never your prompt.{" "}
      {from.convert && "The weights are compressed here as they arrive. "}
      The model then stays in this browser and works offline.
    </Notice>
  );
}

export function ModelControls(): VNode | null {
  if (sources.value.length === 0) return null;
  const from = source.value;
  const isCustom = preferredSource.value === CUSTOM;
  const loading = generatorLoader.loading.value !== undefined;
  const downloads = from && from.downloadBytes > 0 && from.model !== loadedModel.value;
  return (
    <div class="stack tight">
      <div class="row run-row">
        <Button kind="primary" disabled={!from || schemaBlocksRequest.value} onClick={generate}>
          {downloads ? `Download ${formatBytes(from.downloadBytes)} and generate` : "Generate"}
        </Button>
        {generating.value && !loading && (
          <Button icon="stop" onClick={stopGenerating}>
            Stop
          </Button>
        )}
        <span class="grow" />
        <SelectField
          label="Model"
          hideLabel
          value={isCustom ? CUSTOM : (from?.model ?? "")}
          options={[
            ...sources.value.map(({ model, name }) => ({ value: model, label: name })),
            { value: CUSTOM, label: "Another model…" },
          ]}
          onChange={(model) => {
            preferredSource.value = model;
          }}
        />
      </div>
      {isCustom && <CustomAddress />}
      <LoadProgress loader={generatorLoader} />
      {downloads && !loading && <DownloadNote from={from} />}
    </div>
  );
}
