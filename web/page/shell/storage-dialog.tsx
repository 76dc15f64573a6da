import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { CachedModel } from "../../sdk/index.ts";
import {
  cachedModels,
  deleteModel,
  isStored,
  refreshSiteModels,
  siteModels,
} from "../engine/site-models.ts";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Badge, Notice } from "../ui/feedback.tsx";
import { formatBytes, messageOf } from "../ui/format.ts";

const TASK_VIEWS = [
  ["evaluate", "Ask, Batch"],
  ["call", "Tools"],
  ["extract", "Extract"],
  ["generate", "Generate"],
] as const;

/** What a model that is stored in part is good for. */
function describePart(key: string): string {
  const model = siteModels.value?.find(({ url }) => url === key);
  const views = TASK_VIEWS.flatMap(([task, view]) => (model && isStored(model, task) ? view : []));
  return views.length > 0 ? `for ${views.join(", ")}` : "partly downloaded";
}

function withoutQuery(address: string): string {
  return address.replace(/\?.*/, "");
}

function CachedEntry({ entry, onDelete }: { entry: CachedModel; onDelete: () => void }): VNode {
  const { key, model, bytes, complete } = entry;
  const superseded = siteModels.value?.some(
    ({ url }) => url !== key && withoutQuery(url) === withoutQuery(key),
  );
  return (
    <li class="entry">
      <div>
        <div class="row">
          <strong>{model}</strong>
          <span class="muted number">{formatBytes(bytes)}</span>
          {!complete && <Badge>{describePart(key)}</Badge>}
          {superseded && <Badge>old version</Badge>}
        </div>
        {key !== model && <p class="hint">{withoutQuery(key)}</p>}
      </div>
      <Button kind="danger" icon="trash" onClick={onDelete}>
        Delete<span class="visually-hidden"> {model}</span>
      </Button>
    </li>
  );
}

export function StorageDialog({ onClose }: { onClose: () => void }): VNode {
  const [problem, setProblem] = useState<string>();
  useEffect(() => void refreshSiteModels(), []);

  function remove({ key }: CachedModel): void {
    deleteModel(key).catch((error) => setProblem(messageOf(error)));
  }

  return (
    <Dialog title="Stored models" onClose={onClose}>
      <p class="muted">
        A downloaded model stays in this browser and works offline. Parts that two models share are
        stored once.
      </p>
      {problem && <Notice tone="error">{problem}</Notice>}
      {cachedModels.value.length === 0 ? (
        <Notice>No model is stored in this browser.</Notice>
      ) : (
        <ul class="entries plain-list">
          {cachedModels.value.map((entry) => (
            <CachedEntry key={entry.key} entry={entry} onDelete={() => remove(entry)} />
          ))}
        </ul>
      )}
    </Dialog>
  );
}
