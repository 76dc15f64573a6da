import { OffhandError } from "./errors.ts";
import { LocalBackend } from "./local/backend.ts";
import { contractOn, startContract } from "./local/contract.ts";
import type { Host } from "./local/host.ts";
import { invalidOptions, optionProblems } from "./local/options.ts";
import { checkRouterOptions } from "./options.ts";
import { createRemoteBackend } from "./relay/remote.ts";
import { createRouter } from "./router/router.ts";
import { isAbsence } from "./store/files.ts";
import type { LoadOptions, LocalBackendOptions, Offhand, RemoteBackendOptions } from "./types.ts";

type BackendOptions = LocalBackendOptions | RemoteBackendOptions;

const DEFAULT_MODEL = "standard";
const DEFAULT_PACK = `models/${DEFAULT_MODEL}`;

const isRemote = (backend: BackendOptions): backend is RemoteBackendOptions =>
  "provider" in backend;

/** Every backend, `local` first. A local one inherits the model options that it does not set. */
function listBackends(options: LoadOptions): BackendOptions[] {
  const { model, backends = [] } = options;
  const local = model == null ? undefined : { ...options, name: "local", model };
  const problems = [
    ...optionProblems({ ...options, model: model ?? "none" }),
    ...backends.flatMap((one, i) => (isRemote(one) ? [] : optionProblems(one, `/backends/${i}`))),
  ];
  if (problems.length > 0) throw invalidOptions(problems);
  // `tasks`, `base` and `contextLength` describe one model, so they are not handed on.
  const { threads, kernel, convert, refresh, maxMemory, workerUrl, wasmUrl } = options;
  const shared = { threads, kernel, convert, refresh, maxMemory, workerUrl, wasmUrl };
  const others = backends.map((one) => (isRemote(one) ? one : { ...shared, ...one }));
  return local ? [local, ...others] : others;
}

async function loadBackends(host: Host, options: LoadOptions): Promise<Offhand> {
  checkRouterOptions(options);
  const wanted = listBackends(options);
  options.signal?.throwIfAborted();

  // The first failure stops the other downloads.
  const stop = new AbortController();
  const { signal } = stop;
  const abort = (): void => stop.abort(options.signal?.reason);
  const stopOnFailure = (error: unknown): undefined => void stop.abort(error);
  options.signal?.addEventListener("abort", abort);
  const [ownContract, ...started] = await Promise.all([
    wanted.length === 0 || wanted.some(isRemote)
      ? startContract(host, { ...options, signal }).catch(stopOnFailure)
      : undefined,
    ...wanted.map((one) =>
      isRemote(one)
        ? one
        : LocalBackend.load(host, { ...one, onProgress: options.onProgress, signal }).catch(
            stopOnFailure,
          ),
    ),
  ]);
  options.signal?.removeEventListener("abort", abort);

  const locals = started.filter((one) => one instanceof LocalBackend);
  if (signal.aborted) {
    await Promise.all([ownContract, ...locals].map((one) => one?.dispose()));
    throw signal.reason;
  }
  const contract = ownContract ?? contractOn(locals.map(({ workers }) => workers));
  const backends = started
    .filter((one) => one !== undefined)
    .map((one) => (one instanceof LocalBackend ? one : createRemoteBackend(one, contract)));
  const { priority, allowRemote, maxQueue } = options;
  return createRouter({ backends, contract, priority, allowRemote, maxQueue });
}

/** A browser converts nothing unasked, so its default is a pack beside the page. */
async function loadDefaultPack(host: Host, options: LoadOptions): Promise<Offhand> {
  const model = `./${DEFAULT_PACK}/`;
  return loadBackends(host, { ...options, model }).catch((error) => {
    // The pack is there if it is only a part that is missing.
    if (!isAbsence(error) || error.details.url?.endsWith(".bin")) throw error;
    const command = `offhand pack ${DEFAULT_MODEL} --out ${DEFAULT_PACK}`;
    const message =
      `No model was given, and there is no pack at ${host.locate(model)}. Run \`${command}\` in ` +
      "the folder that the page is served from, or give a pack's address as `model`.";
    throw new OffhandError(error.code, message, { ...error.details, command });
  });
}

export async function loadOn(host: Host, options: LoadOptions): Promise<Offhand> {
  if (typeof options !== "object" || options === null || options instanceof URL) {
    throw invalidOptions([
      { pointer: "", message: 'The options must be an object, such as { model: "tiny" }.' },
    ]);
  }
  if (options.model !== undefined || options.backends !== undefined) {
    return loadBackends(host, options);
  }
  return host.convertsByDefault || options.convert
    ? loadBackends(host, { ...options, model: DEFAULT_MODEL })
    : loadDefaultPack(host, options);
}
