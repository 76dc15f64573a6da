import { cache as models } from "../../sdk/node.ts";
import { removeJournals } from "../batch/journal.ts";
import { type Command, UsageError } from "../command.ts";
import { printJson } from "../output.ts";

export const cache: Command = {
  summary: "List or delete cached models",
  help: `Usage: offhand cache [list]
       offhand cache delete KEY
       offhand cache delete --all

Lists the cached models, one JSON line each, or deletes one by its key. Weights that another cached
model shares are kept. --all also deletes the answers of unfinished batches. The environment
variable OFFHAND_CACHE moves the cache.`,
  options: { all: { type: "boolean" } },
  maxArguments: 2,
  run: async ([action = "list", key], { all }) => {
    if (action === "list" && key === undefined && !all) {
      for (const model of await models.list()) await printJson(model);
      return 0;
    }
    if (action !== "delete" || Boolean(key) === Boolean(all)) {
      throw new UsageError("Give `list`, `delete KEY` or `delete --all`.");
    }
    if (all) await removeJournals();
    if ((await models.delete(key)) || all) return 0;
    console.error(`offhand: ${key} is not cached. \`offhand cache list\` shows the keys.`);
    return 1;
  },
};
