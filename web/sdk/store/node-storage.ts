import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Storage } from "./storage.ts";

function userCacheFolder(): string {
  const { XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  if (XDG_CACHE_HOME) return XDG_CACHE_HOME;
  if (process.platform === "win32" && LOCALAPPDATA) return LOCALAPPDATA;
  return join(homedir(), process.platform === "darwin" ? "Library/Caches" : ".cache");
}

function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== "ENOENT") throw error;
}

export function folderStorage(folder: string): Storage {
  return {
    read: (name) => readFile(join(folder, name)).catch(unlessMissing),
    has: async (name) => existsSync(join(folder, name)),
    write: async (name, bytes) => {
      const partial = join(folder, `${name}.${Math.random().toString(36).slice(2)}.partial`);
      await mkdir(folder, { recursive: true });
      try {
        await writeFile(partial, bytes);
        await rename(partial, join(folder, name));
      } catch (error) {
        await rm(partial, { force: true });
        throw error;
      }
    },
    remove: (name) => rm(join(folder, name), { force: true }),
    names: async () => (await readdir(folder).catch(unlessMissing)) ?? [],
    // Writes are atomic and named by their content, so two processes only repeat each other's work.
    lock: async () => () => {},
  };
}

export function cacheFolder(): string {
  return process.env.OFFHAND_CACHE || join(userCacheFolder(), "offhand");
}

export function nodeStorage(): Storage {
  return folderStorage(join(cacheFolder(), "models-v1"));
}
