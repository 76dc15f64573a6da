import { computed, signal } from "@preact/signals";
import {
  type BackendCapabilities,
  type GenerateResponse,
  type Offhand,
  OffhandError,
} from "../../sdk/index.ts";
import { isAbort, Loader, notDownloaded } from "../engine/loader.ts";
import { deletions, refreshFor } from "../engine/site-models.ts";
import { askToKeepStorage } from "../offline/register.ts";
import { buildRequest, type Form, form } from "./form.ts";
import { recheckDownload, type Source, source } from "./sources.ts";

interface Loaded {
  model: string;
  offhand: Offhand;
  capabilities: BackendCapabilities | undefined;
}

export interface Output {
  text: string;
  shape: Form["shape"];
  /** Absent while it streams, and when it was stopped. */
  response?: GenerateResponse;
}

export const generatorLoader = new Loader();
const loaded = signal<Loaded | undefined>(undefined);
export const loadedModel = computed(() => loaded.value?.model);
export const generatorCapabilities = computed(() => loaded.value?.capabilities);

export const generating = signal<AbortController | undefined>(undefined);
export const output = signal<Output | undefined>(undefined);
/** With the form and the model that failed, so that a problem goes once they have changed. */
export const failure = signal<{ form: Form; model: string; error: unknown } | undefined>(undefined);

export function stopGenerating(): void {
  generating.value?.abort();
}

function release(): void {
  void loaded.value?.offhand.dispose();
  loaded.value = undefined;
}

deletions.subscribe(() => {
  if (!generating.value) release();
});

async function describe(model: string, offhand: Offhand): Promise<void> {
  const { backends } = await offhand.capabilities();
  loaded.value = { model, offhand, capabilities: backends[0] };
}

async function connect(
  { name, model, convert, downloadBytes }: Source,
  signal: AbortSignal,
): Promise<Offhand> {
  if (loaded.value?.model === model) return loaded.value.offhand;
  release();
  if ((await recheckDownload()) > downloadBytes) throw notDownloaded(name);
  askToKeepStorage();
  const refresh = await refreshFor(model, downloadBytes);
  const options = { model, convert, refresh, signal };
  const downloads = downloadBytes > 0 ? ["local"] : [];
  const offhand = await generatorLoader.load(name, { ...options, tasks: ["generate"] }, downloads);
  await describe(model, offhand);
  return offhand;
}

export async function generate(): Promise<void> {
  const asked = form.value;
  const request = buildRequest();
  const from = source.value;
  if (generating.value || !from || !request) return;
  const stop = new AbortController();
  const { signal } = stop;
  const { shape } = asked;
  generating.value = stop;
  failure.value = undefined;
  try {
    const offhand = await connect(from, signal);
    let text = "";
    output.value = { text, shape };
    const onText = (piece: string): void => {
      text += piece;
      output.value = { text, shape };
    };
    const response = await offhand.generate(request, { signal, onText });
    output.value = { text: response.text, shape, response };
    // A GPU that is lost leaves the model on the CPU.
    if (response.provenance.kernel !== generatorCapabilities.value?.kernel) {
      await describe(from.model, offhand);
    }
  } catch (error) {
    if (!isAbort(error)) failure.value = { form: asked, model: from.model, error };
    if (error instanceof OffhandError && error.code === "backend_failed") release();
    if (!output.value?.text) output.value = undefined;
  } finally {
    generating.value = undefined;
  }
}
