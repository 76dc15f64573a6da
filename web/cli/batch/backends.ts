import type { LoadOptions, Offhand } from "../../sdk/node.ts";
import { quote, quoteAll, type Route, routeName, type Target } from "../../toolkit/batch/index.ts";
import { text, UsageError, type Values } from "../command.ts";
import { list } from "./options.ts";

/** What `--compare` or `--fallback` names is a backend of the configuration, or else a model to load as one. */
export function withNamedModels(options: LoadOptions, values: Values): LoadOptions {
  const configured = options.backends ?? [];
  if (!Array.isArray(configured)) return options;
  const names = ["local", ...configured.map((backend) => backend?.name)];
  const named = new Set([...list(values, "fallback"), ...list(values, "compare")]);
  const models = [...named].filter((name) => !names.includes(name));
  if (models.length === 0) return options;
  // With backends and no model, `load` would leave the default one out.
  const model = options.model === undefined && configured.length === 0 ? "standard" : options.model;
  const backends = [...configured, ...models.map((name) => ({ name, model: name }))];
  return { ...options, model, backends };
}

/** A remote backend is never the default: naming it is the request's half of the opt-in. */
export async function chooseRoutes(offhand: Offhand, values: Values): Promise<[Route, ...Route[]]> {
  const { backends } = await offhand.capabilities();
  const known = quoteAll(backends.map(({ backend }) => backend));
  const first = text(values, "backend") ?? backends.find(({ remote }) => !remote)?.backend;
  if (first === undefined) {
    throw new UsageError(
      `Every backend is remote. To send it the rows, name one with --backend: ${known}.`,
    );
  }
  function target(name: string): Target {
    const found = backends.find(({ backend }) => backend === name);
    if (!found) throw new UsageError(`No backend is named ${quote(name)}. Known: ${known}.`);
    return { backend: name, remote: found.remote };
  }
  const fallbacks = [...new Set([first, ...list(values, "fallback")])].slice(1).map(target);
  const main = { ...target(first), ...(fallbacks.length > 0 && { fallbacks }) };
  const compared = [...new Set(list(values, "compare"))].map(target);
  return [main, ...compared.filter(({ backend }) => backend !== routeName(main))];
}
