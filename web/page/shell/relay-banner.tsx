import type { VNode } from "preact";
import { editRelay, relays, turnOff } from "../engine/relays.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { Icon } from "../ui/icon.tsx";

/** Stays at the top of the window for as long as a relay is on. */
export function RelayBanner(): VNode | null {
  if (relays.value.length === 0) return null;
  return (
    <section class="relay-banner" aria-label="Relays that are on">
      {relays.value.map(({ options: { name, url } }) => (
        <div key={name} class="frame">
          <Icon name="send" />
          <p title={url}>
            <strong>Relay on: {name}.</strong> What you ask it leaves this device.
          </p>
          <IconButton icon="pencil" label={`Edit ${name}`} onClick={() => editRelay(name)} />
          <Button onClick={() => turnOff(name)}>
            Turn off<span class="visually-hidden"> {name}</span>
          </Button>
        </div>
      ))}
    </section>
  );
}
