import { invalidFields } from "./errors.ts";
import { remoteOptionProblems } from "./relay/options.ts";
import { unknownBackend } from "./router/router.ts";
import type { FieldProblem, LoadOptions } from "./types.ts";

/** Checks the names, the opt-in and every remote backend, so that `load` fails before a download. */
export function checkRouterOptions(options: LoadOptions): void {
  const { model, backends = [], priority = [], allowRemote = false, maxQueue = 0 } = options;
  const fields: FieldProblem[] = [];
  const fail = (pointer: string, message: string): void => void fields.push({ pointer, message });

  const names = model == null ? [] : ["local"];
  if (!Array.isArray(backends)) fail("/backends", "This must be an array.");
  for (const [index, backend] of Array.isArray(backends) ? backends.entries() : []) {
    const at = `/backends/${index}`;
    if (typeof backend !== "object" || backend === null) {
      fail(at, "This must be {name, model} or {name, provider, url}.");
      continue;
    }
    const { name } = backend;
    if (typeof name !== "string" || !name.trim()) fail(`${at}/name`, "A backend needs a name.");
    else if (names.includes(name)) fail(`${at}/name`, "Another backend has this name.");
    else names.push(name);
    if ("provider" in backend || "url" in backend || "apiKey" in backend) {
      fields.push(...remoteOptionProblems(backend, at));
    }
  }

  const checkNames = (pointer: string, list: unknown, expected: string): void => {
    if (!Array.isArray(list)) {
      fail(pointer, `This must be ${expected}.`);
      return;
    }
    for (const [index, name] of list.entries()) {
      if (!names.includes(name)) fields.push(unknownBackend(`${pointer}/${index}`, names));
    }
  };
  checkNames("/priority", priority, "an array of backend names");
  if (typeof allowRemote !== "boolean") {
    checkNames("/allowRemote", allowRemote, "true, false or an array of backend names");
  }
  if (!Number.isInteger(maxQueue) || maxQueue < 0) {
    fail("/maxQueue", "This must be a whole number, 0 or more.");
  }
  if (fields.length > 0) throw invalidFields("invalid_options", fields);
}
