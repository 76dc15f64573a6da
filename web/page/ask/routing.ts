import { Route } from "../engine/route.ts";
import { tabSignal } from "../ui/tab-signal.ts";

export const MULTILINGUAL = "multilingual";

/** Whether the user has added it, to take the texts that the chosen model cannot read. */
export const usesMultilingual = tabSignal("multilingual", false);

export const route = new Route("evaluate", () =>
  usesMultilingual.value ? MULTILINGUAL : undefined,
);
