import { deviceLocale, localTime } from "../../sdk/router/request.ts";

export interface Conventions {
  now: string;
  locale: string;
}

/** Spelled out in each request, so that its copy reads "tomorrow" and "03/04" as the page did. */
export function conventions(): Conventions {
  return { now: localTime(new Date()), locale: deviceLocale() };
}

export const CONVENTIONS_NOTE =
  "// Without `now` and `locale`, dates and numbers are read by the device's clock and language.";
