import { computed, type ReadonlySignal, signal } from "@preact/signals";
import type { Routing } from "../../sdk/index.ts";
import { askToKeepStorage } from "../offline/register.ts";
import type { BackendChoice, PageTask } from "./backends.ts";
import { choicesFor, chosenFor, prepare } from "./session.ts";

/** Who answers one view's requests, as far as the user has agreed. */
export class Route {
  readonly task: PageTask;
  readonly #secondName: () => string | undefined;
  /** The backends that the user has allowed to follow the chosen one, by name. */
  readonly fallbackNames = signal<readonly string[]>([]);
  /** A confidence under which they are asked as well, or 0 for never. */
  readonly escalateBelow = signal(0);
  readonly choices = computed(() => choicesFor(this.task));
  readonly chosen = computed(() => chosenFor(this.task));

  /** A local backend that follows a local choice, without any consent to a relay. */
  readonly second = computed(() => {
    const chosen = this.chosen.value;
    const wanted = chosen && !chosen.remote ? this.#secondName() : undefined;
    return this.choices.value.find(({ name }) => name === wanted && name !== chosen?.name);
  });

  /** The other backends that could follow with nothing to download. */
  readonly spares = computed(() => {
    const taken = [this.chosen.value?.name, this.second.value?.name];
    return this.choices.value.filter((each) => !taken.includes(each.name) && !each.downloadBytes);
  });

  /** A relay that is turned on later was not part of the user's consent, so it ends the fallback. */
  readonly fallsBack = computed(() => {
    const spares = this.spares.value;
    return spares.length > 0 && spares.every(({ name }) => this.fallbackNames.value.includes(name));
  });

  /** Who may see the next request, in order. */
  readonly backends: ReadonlySignal<BackendChoice[]> = computed(() => {
    if (!this.chosen.value) return [];
    const spares = this.fallsBack.value ? this.spares.value : [];
    return [this.chosen.value, this.second.value ?? [], spares].flat();
  });

  readonly isLocal = computed(() => this.backends.value.every(({ remote }) => !remote));

  readonly downloadBytes = computed(() =>
    this.backends.value.reduce((sum, { downloadBytes }) => sum + downloadBytes, 0),
  );

  readonly routing = computed((): Routing => {
    const escalates = this.fallsBack.value && this.escalateBelow.value > 0;
    const followers = this.backends.value.slice(1).map(({ name }) => name);
    return {
      primary: this.chosen.value?.name,
      // By name, since the client may also hold models that were chosen earlier.
      fallback: followers.length > 0 && followers,
      allow_remote: this.backends.value.filter(({ remote }) => remote).map(({ name }) => name),
      ...(escalates && { escalate_below: this.escalateBelow.value }),
    };
  });

  constructor(task: PageTask, secondName: () => string | undefined = () => undefined) {
    this.task = task;
    this.#secondName = secondName;
  }

  /** Downloads what is missing, so the user has to have seen `downloadBytes`. */
  prepare(signal?: AbortSignal): Promise<void> {
    if (this.downloadBytes.value > 0) askToKeepStorage();
    const names = this.backends.value.map(({ name }) => name);
    return prepare(this.task, names, signal);
  }
}
