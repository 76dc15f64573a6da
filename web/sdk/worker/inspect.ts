import type { ModelRequest } from "../local/protocol.ts";
import { adapterConfig } from "../sources/adapters.ts";
import type { Inspection } from "../types.ts";
import { downloadSize, planModel } from "./plan.ts";
import type { Runtime } from "./runtime.ts";

export async function inspectModel(runtime: Runtime, request: ModelRequest): Promise<Inspection> {
  // Describing an unpacked model takes only its header and small files, so it needs no consent.
  const { model, tasks, memory, readers } = await planModel(runtime, {
    ...request,
    convert: true,
  });
  const download = await downloadSize(readers);
  const needs_conversion = readers.some((reader) => reader.needsConversion);
  return {
    model: model.name,
    tasks,
    download,
    memory,
    cached: download.remaining === 0 && !needs_conversion,
    needs_conversion,
    licences: readers.flatMap(({ component }) => {
      const adapter = adapterConfig(component);
      const name = adapter && `${adapter.role} adapter for ${adapter.base?.repo ?? model.name}`;
      const { repo, licence, base } = component.source;
      const own = { source: name ?? repo ?? model.name, licence };
      if (!base) return own;
      return [own, { source: base.repo ?? `the base of ${model.name}`, licence: base.licence }];
    }),
  };
}
