// A repository on the hub, and what Hugging Face's own tools have kept of it on this device.

import { SENTENCE_FILES } from "../engine/converter.ts";
import { isWeightsFile, isWholeModel } from "../store/catalog.ts";
import { isHubRefusal, probe, reasonOf } from "../store/download.ts";
import { fileIn, isAbsence, readSmallFile, unlessAbsent } from "../store/files.ts";
import { parseJson } from "../store/manifest.ts";
import type { System } from "../store/system.ts";

/** One revision's files, by their paths in the repository. */
export interface HubFiles {
  url(path: string): Promise<URL>;
  /** Undefined for a mirror that serves the files without the hub's API. */
  list(folder: string): Promise<string[] | undefined>;
  /** Grows as files that a snapshot lacks are asked for while the hub is out of reach. */
  assumedAbsent?: Set<string>;
  /** The snapshot shows that a modules.json which it lacks may well exist. */
  mayHaveModules?: boolean;
}

const asCommit = (text: unknown): string | undefined =>
  typeof text === "string" && /^[0-9a-f]{40}$/.test(text) ? text : undefined;

function hubFolder(system: System, repo: string, revision: string): URL {
  return new URL(`${system.hubUrl}/${repo}/resolve/${encodeURIComponent(revision)}/`);
}

function apiUrl(system: System, repo: string, route: string, revision: string): URL {
  return new URL(`${system.hubUrl}/api/models/${repo}/${route}/${encodeURIComponent(revision)}`);
}

/** Something that lies beside the snapshots in the hub's cache, whether or not it exists. */
function besideSnapshots(snapshot: URL, path: string): URL {
  return fileIn(new URL("../..", snapshot), path);
}

/** The commit that a revision stands for, if that takes no request. */
export async function knownCommit(
  system: System,
  repo: string,
  revision: string,
): Promise<string | undefined> {
  if (asCommit(revision) || !system.disk || !system.hubIsOff) return asCommit(revision);
  const ref = besideSnapshots(system.disk.hubSnapshot(repo, "any"), `refs/${revision}`);
  const bytes = await readSmallFile(system, ref).catch(unlessAbsent);
  return asCommit(new TextDecoder().decode(bytes).trim());
}

/** The commit that the hub reports for the first of `files` that exists, or else through its API. */
export async function askCommit(
  system: System,
  repo: string,
  revision: string,
  files: string[],
): Promise<string | undefined> {
  for (const file of files) {
    const url = fileIn(hubFolder(system, repo, revision), file);
    // For a large file the header is on the redirect to the CDN, which a browser may not read.
    const response = await probe(system, url, { method: "HEAD", redirect: "manual" }).catch(
      (error) => {
        if (!isAbsence(error) || reasonOf(error) !== "not_found") throw error;
      },
    );
    const commit = asCommit(response?.headers.get("x-repo-commit"));
    if (commit) return commit;
    if (response) break;
  }
  const url = new URL("?expand=sha", apiUrl(system, repo, "revision", revision));
  const info = await readSmallFile(system, url).catch((error) =>
    reasonOf(error) === "http_error" ? undefined : unlessAbsent(error),
  );
  return asCommit(info && parseJson<{ sha?: unknown }>(info)?.sha);
}

/** A copy that Hugging Face's own tools have downloaded saves downloading it again. */
export function filesOnHub(system: System, repo: string, revision: string): HubFiles {
  const url = async (path: string): Promise<URL> => {
    const copy = system.disk && fileIn(system.disk.hubSnapshot(repo, revision), path);
    if (copy && (await system.disk?.stat(copy))) return copy;
    return fileIn(hubFolder(system, repo, revision), path);
  };
  const list = async (folder: string): Promise<string[] | undefined> => {
    const tree = apiUrl(system, repo, "tree", revision);
    const place = folder ? fileIn(new URL(`${tree}/`), folder.slice(0, -1)) : tree;
    const listing = await readSmallFile(system, place).catch(unlessAbsent);
    const entries = listing && parseJson<{ path?: unknown }[]>(listing);
    if (!Array.isArray(entries)) return undefined;
    return entries.map((entry) => `${entry?.path}`.split("/").at(-1) ?? "");
  };
  return { url, list };
}

/**
 * A commit's files with as few requests as can be, if the hub's cache holds the model's weights.
 * A snapshot has only what some tool once asked for. So a file that it lacks counts as absent only
 * if the cache says that it is, or if the hub cannot be asked.
 */
export async function filesAtCommit(
  system: System,
  repo: string,
  commit: string,
  folder: string,
  weights?: string,
): Promise<HubFiles> {
  const { disk } = system;
  const onHub = filesOnHub(system, repo, commit);
  if (!disk) return onHub;
  const snapshot = disk.hubSnapshot(repo, commit);
  const held = await disk.list(fileIn(snapshot, folder));
  if (!(weights ? held.includes(weights) : held.some(isWeightsFile))) return onHub;
  const inSnapshot: HubFiles = {
    url: async (path) => fileIn(snapshot, path),
    list: (inside) => disk.list(fileIn(snapshot, inside)),
  };
  if (isWholeModel(weights ?? "")) return inSnapshot;

  const treeFile = besideSnapshots(snapshot, `trees/${commit}.json`);
  const treeBytes = await readSmallFile(system, treeFile).catch(unlessAbsent);
  const tree = treeBytes && parseJson<{ files?: object }>(treeBytes)?.files;
  let fallback: Promise<HubFiles> | undefined;
  const assumedAbsent = new Set<string>();
  const hubIfOpen = async (path: string): Promise<HubFiles> => {
    fallback ??= probe(system, fileIn(hubFolder(system, repo, commit), path), {
      method: "HEAD",
    }).then(
      () => onHub,
      (error) => {
        if (reasonOf(error) === "offline" || isHubRefusal(error)) return inSnapshot;
        return unlessAbsent(error) ?? onHub;
      },
    );
    if ((await fallback) === inSnapshot) assumedAbsent.add(path);
    return fallback;
  };
  // Transformers notes the files that it did not find, and never asks for those of a sentence encoder.
  const notFound = await disk.list(besideSnapshots(snapshot, `.no_exist/${commit}/${folder}`));
  return {
    assumedAbsent,
    mayHaveModules: notFound.length > 0 || held.some((name) => SENTENCE_FILES.includes(name)),
    url: async (path) => {
      const isKnown =
        (tree && !Object.hasOwn(tree, path)) ||
        (await disk.stat(fileIn(snapshot, path))) ||
        (await disk.stat(besideSnapshots(snapshot, `.no_exist/${commit}/${path}`)));
      if (isKnown) return inSnapshot.url(path);
      // With the tree at hand the file is known to exist, and the model is not whole without it.
      return (tree ? onHub : await hubIfOpen(path)).url(path);
    },
    list: async (inside) => {
      if (!tree) return (await hubIfOpen(`${inside}config.json`)).list(inside);
      const paths = Object.keys(tree).filter((path) => path.startsWith(inside));
      return paths.map((path) => path.slice(inside.length)).filter((name) => !name.includes("/"));
    },
  };
}
