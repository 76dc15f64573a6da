// Where the Generate view's model can come from.

import { computed, signal } from "@preact/signals";
import chatRecipe from "../../../models/sources/smollm2-360m-instruct.json" with { type: "json" };
import { inspect } from "../../sdk/index.ts";
import {
  deletions,
  followCache,
  isCached,
  type SiteModel,
  siteModels,
} from "../engine/site-models.ts";
import { tabSignal } from "../ui/tab-signal.ts";

export interface Source {
  name: string;
  /** For `load`. */
  model: string;
  downloadBytes: number;
  /** Who serves the download, when it is not this site. */
  thirdParty?: string;
  convert: boolean;
}

const CHAT_PRESET = "chat";
export const CUSTOM = "custom";

// From the recipe, because `inspect` would contact the hub before the user has agreed.
const CHAT_BYTES = Object.values(chatRecipe.files).reduce((sum, { bytes }) => sum + bytes, 0);

function fromSite({ name, url, bytes, plans }: SiteModel): Source {
  return { name, model: url, downloadBytes: plans.generate?.bytes ?? bytes, convert: false };
}

function fromHub(): Source {
  return {
    name: `${CHAT_PRESET}, from Hugging Face`,
    model: CHAT_PRESET,
    downloadBytes: isCached(CHAT_PRESET) ? 0 : CHAT_BYTES,
    thirdParty: "huggingface.co",
    convert: true,
  };
}

/** Best first. A model made to answer questions can write too, but poorly. */
export const sources = computed((): Source[] => {
  if (!siteModels.value) return [];
  const able = siteModels.value.filter(({ tasks }) => tasks.includes("generate"));
  const chat = able.filter(({ name }) => name === CHAT_PRESET);
  const others = able.filter(({ name }) => name !== CHAT_PRESET);
  return [
    ...chat.map(fromSite),
    ...others.filter(({ tasks }) => !tasks.includes("embed")).map(fromSite),
    ...(chat.length === 0 ? [fromHub()] : []),
    ...others.filter(({ tasks }) => tasks.includes("embed")).map(fromSite),
  ];
});

/** A source's `model`, or CUSTOM. */
export const preferredSource = tabSignal("generator", "");
export const customAddress = tabSignal("generator-address", "");
const lookedUp = signal<Source | undefined>(undefined);

// Its size counted on what was stored.
deletions.subscribe(() => {
  lookedUp.value = undefined;
});

/** Undefined for an address until the user has looked it up, and so has seen its size. */
export const source = computed((): Source | undefined => {
  if (preferredSource.value !== CUSTOM) {
    return sources.value.find(({ model }) => model === preferredSource.value) ?? sources.value[0];
  }
  return lookedUp.value?.model === customAddress.value.trim() ? lookedUp.value : undefined;
});

function hostOf(model: string): string {
  const isAddress = model.includes("/") && !model.startsWith("hf:");
  return isAddress ? new URL(model, document.baseURI).host : "huggingface.co";
}

export async function lookUpCustom(): Promise<void> {
  const model = customAddress.value.trim();
  const { download, needs_conversion, model: name } = await inspect(model, { tasks: ["generate"] });
  const host = hostOf(model);
  lookedUp.value = {
    name,
    model,
    downloadBytes: download.remaining,
    thirdParty: host === location.host ? undefined : host,
    convert: needs_conversion,
  };
}

/** What the chosen source has to download by now. */
export async function recheckDownload(): Promise<number> {
  await (preferredSource.value === CUSTOM ? lookUpCustom() : followCache());
  return source.value?.downloadBytes ?? 0;
}
