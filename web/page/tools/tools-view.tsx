import "./tools.css";
import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { TemplateBar } from "../templates/template-bar.tsx";
import { useSubmitKey } from "../ui/shortcut.ts";
import { view } from "../ui/views.ts";
import { Calls } from "./calls.tsx";
import { home, send } from "./conversation.ts";
import { outlines, toolEditor, tools } from "./draft.ts";
import { hasDevice } from "./home.ts";
import { HomePicture } from "./home-picture.tsx";
import { RequestCard } from "./request-card.tsx";
import { ToolList } from "./tool-list.tsx";

export function ToolsView(): VNode | null {
  const active = view.value === "tools";
  const hadHome = useRef(true);
  useSubmitKey(active, send);
  if (!active) return null;
  // While the JSON is broken, the picture stays as it was.
  if (!tools.reading.value.problem) {
    hadHome.current = outlines.value.some(({ name }) => hasDevice(name));
  }
  return (
    <div class={hadHome.current ? "workbench with-home" : "workbench"}>
      {hadHome.current && <HomePicture home={home.value} />}
      <div class="stack conversation">
        <RequestCard controlsHome={hadHome.current} />
        <Calls />
      </div>
      <section class="stack" aria-label="Tools">
        <TemplateBar editor={toolEditor} />
        <ToolList />
      </section>
    </div>
  );
}
