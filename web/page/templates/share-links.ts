import { effect } from "@preact/signals";
import { readAnyShareLink } from "../../toolkit/templates/index.ts";
import { touched } from "../offline/interaction.ts";
import { messageOf } from "../ui/format.ts";
import { toast } from "../ui/toasts.tsx";
import { view } from "../ui/views.ts";
import { editorOf } from "./editor.ts";

async function openLinkInAddress(): Promise<void> {
  const link = location.hash;
  try {
    const template = await readAnyShareLink(link);
    if (!template) return;
    const editor = editorOf(template);
    editor.open({ template });
    view.value = editor.kind.view;
    toast({ topic: "link", message: `Opened “${template.name}” from a link. Save it to keep it.` });
  } catch (error) {
    toast({ topic: "link", message: messageOf(error) });
  }
  // The link stays in the address through the first visit's reload, and goes before any edit.
  effect(() => {
    if (touched.value && location.hash === link) history.replaceState(null, "", `#${view.peek()}`);
  });
}

export function followShareLinks(): Promise<void> {
  addEventListener("hashchange", openLinkInAddress);
  return openLinkInAddress();
}
