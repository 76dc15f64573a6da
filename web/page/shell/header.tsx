import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { editedRelay, relays } from "../engine/relays.ts";
import { Button, IconButton } from "../ui/button.tsx";
import { VIEWS, view } from "../ui/views.ts";
import { RelayDialog } from "./relay-dialog.tsx";
import { StorageDialog } from "./storage-dialog.tsx";
import { switchTheme } from "./theme.ts";

export function Header(): VNode {
  const [dialog, setDialog] = useState<"relay" | "storage">();
  const close = (): void => {
    setDialog(undefined);
    editedRelay.value = undefined;
  };
  return (
    <header class="masthead frame">
      <p class="wordmark">
        <img src="icon.svg" alt="" width="26" height="26" />
        Offhand
      </p>
      <nav aria-label="Views">
        {Object.entries(VIEWS).map(([name, label]) => (
          <a key={name} href={`#${name}`} aria-current={view.value === name ? "page" : undefined}>
            {label}
          </a>
        ))}
      </nav>
      <div class="masthead-tools">
        <Button kind="quiet" icon="device" onClick={() => setDialog("storage")}>
          Models
        </Button>
        <Button kind="quiet" icon="send" onClick={() => setDialog("relay")}>
          {relays.value.length > 0 ? "Add relay" : "Relay off"}
        </Button>
        <IconButton icon="moon" label="Switch between light and dark" onClick={switchTheme} />
      </div>
      {dialog === "storage" && <StorageDialog onClose={close} />}
      {(dialog === "relay" || editedRelay.value) && (
        <RelayDialog edited={editedRelay.value} onClose={close} />
      )}
    </header>
  );
}
