// `ensurePack` as a program, for a caller that must not be blocked while it runs.

import { ensurePack } from "./models.ts";

for (const name of process.argv.slice(2)) await ensurePack(name);
