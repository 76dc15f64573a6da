// The environment variables that Hugging Face's own tools follow.

import { homedir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

export function hubUrl(): string {
  return (process.env.HF_ENDPOINT || "https://huggingface.co").replace(/\/$/, "");
}

function usersHubCache(): string {
  const { HF_HUB_CACHE, HF_HOME, XDG_CACHE_HOME } = process.env;
  const home = HF_HOME || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "huggingface");
  return HF_HUB_CACHE || join(home, "hub");
}

export function hubSnapshot(repo: string, commit: string, hubCache = usersHubCache()): URL {
  const folder = `models--${repo.replace("/", "--")}`;
  return pathToFileURL(join(hubCache, folder, "snapshots", commit, "/"));
}
