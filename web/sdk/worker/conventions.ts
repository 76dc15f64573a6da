/** How a locale writes dates and numbers, as the engine's `start` takes it. */
export interface Conventions {
  date_order: "month_first" | "day_first" | "year_first";
  decimal_mark: "." | ",";
}

/** For a language that `Intl` does not know, where it would otherwise go by the device's. */
const FALLBACK = "en-US";

function supported(tag: string): string {
  try {
    return Intl.DateTimeFormat.supportedLocalesOf(tag)[0] ?? FALLBACK;
  } catch {
    // The engine refuses a malformed tag, and points at the field.
    return FALLBACK;
  }
}

export function conventionsOf(tag: string): Conventions {
  const locale = supported(tag);
  const western = { calendar: "gregory", numberingSystem: "latn" };
  const first = new Intl.DateTimeFormat(locale, western)
    .formatToParts(0)
    .find(({ type }) => type === "day" || type === "month" || type === "year")?.type;
  const half = new Intl.NumberFormat(locale, western).format(0.5);
  return {
    date_order: first === "day" ? "day_first" : first === "year" ? "year_first" : "month_first",
    decimal_mark: half.includes(",") ? "," : ".",
  };
}
