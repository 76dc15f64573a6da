// The environment variables and files that Hugging Face's own tools follow.

import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const isOn = (value = ""): boolean => /^(1|on|yes|true)$/i.test(value);

/** No shell expands the `~` of a path from an .env file. */
const expanded = (path: string): string => path.replace(/^~(?=$|[/\\])/, homedir);

export function hubUrl(): string {
  return (process.env.HF_ENDPOINT || "https://huggingface.co").replace(/\/+$/, "");
}

export function hubIsOff(): boolean {
  return isOn(process.env.HF_HUB_OFFLINE);
}

function hubHome(): string {
  const { HF_HOME, XDG_CACHE_HOME } = process.env;
  return HF_HOME || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "huggingface");
}

/** Empty if the user has none. */
export async function hubToken(): Promise<string> {
  const { HF_TOKEN, HF_TOKEN_PATH, HF_HUB_DISABLE_IMPLICIT_TOKEN } = process.env;
  if (isOn(HF_HUB_DISABLE_IMPLICIT_TOKEN)) return "";
  const file = expanded(HF_TOKEN_PATH || join(hubHome(), "token"));
  return HF_TOKEN?.trim() || (await readFile(file, "utf8").catch(() => "")).trim();
}

function usersHubCache(): string {
  return expanded(process.env.HF_HUB_CACHE || join(hubHome(), "hub"));
}

export function hubSnapshot(repo: string, commit: string, hubCache = usersHubCache()): URL {
  const folder = `models--${repo.replace("/", "--")}`;
  return pathToFileURL(join(hubCache, folder, "snapshots", commit, "/"));
}
