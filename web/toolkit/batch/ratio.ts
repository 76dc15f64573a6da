import { formatCount } from "../words.ts";

/** `share` is `count / of`, or null when there was nothing to count. */
export interface Ratio {
  count: number;
  of: number;
  share: number | null;
}

export function ratio(count: number, of: number): Ratio {
  return { count, of, share: of ? count / of : null };
}

export function shareWhere<Item>(items: readonly Item[], test: (item: Item) => boolean): Ratio {
  return ratio(items.filter(test).length, items.length);
}

export function outOf({ count, of }: Ratio): string {
  return `${formatCount(count)} of ${formatCount(of)}`;
}

const Z_95 = 1.96;

/** Wilson's 95% interval, which holds for few rows and for shares near 0 or 1. */
export function interval({ count, of }: Ratio): [number, number] {
  if (of === 0) return [0, 1];
  const centre = count + Z_95 ** 2 / 2;
  const reach = Z_95 * Math.sqrt((count * (of - count)) / of + Z_95 ** 2 / 4);
  const scale = of + Z_95 ** 2;
  return [Math.max(0, (centre - reach) / scale), Math.min(1, (centre + reach) / scale)];
}
