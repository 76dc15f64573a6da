/** A run of this many characters of a key identifies it. Shorter keys are placeholders. */
const IDENTIFYING_RUN = 8;

/** Whether `text` holds a real key whole. */
export function quotesKey(text: string, key: string): boolean {
  const secret = key.trim();
  return secret.length >= 2 * IDENTIFYING_RUN && text.includes(secret);
}

/** Servers echo keys whole, cut, escaped or partly masked, so any word that shares a run goes. */
export function hideKey(text: string, key: string): string {
  if (!key) return text;
  const run = Math.min(IDENTIFYING_RUN, key.length);
  const forms = [key, encodeURIComponent(key), JSON.stringify(key).replaceAll("/", "\\/")];
  return text.replaceAll(key, "[key]").replace(/\S+/g, (word) => {
    for (let start = 0; start + run <= word.length; start++) {
      const piece = word.slice(start, start + run);
      if (forms.some((form) => form.includes(piece))) return "[key]";
    }
    return word;
  });
}
