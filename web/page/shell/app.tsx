import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import { AskView } from "../ask/ask-view.tsx";
import { taughtTemplate } from "../ask/draft.ts";
import { BatchView } from "../batch/batch-view.tsx";
import { LoadProgress } from "../engine/load-progress.tsx";
import { backends, loader } from "../engine/session.ts";
import { siteProblem } from "../engine/site-models.ts";
import { ExtractView } from "../extract/extract-view.tsx";
import { GenerateView } from "../generate/generate-view.tsx";
import { reload, reloadOffer } from "../offline/register.ts";
import { ToolsView } from "../tools/tools-view.tsx";
import { Button } from "../ui/button.tsx";
import { Notice } from "../ui/feedback.tsx";
import { Toasts } from "../ui/toasts.tsx";
import { show, VIEWS, type View, view } from "../ui/views.ts";
import { Footer } from "./footer.tsx";
import { Header } from "./header.tsx";
import { RelayBanner } from "./relay-banner.tsx";

interface SectionProps {
  name: View;
  title: string;
  lede: string;
  children: ComponentChildren;
}

/** A hidden view stays mounted, so that its work goes on. */
function ViewSection({ name, title, lede, children }: SectionProps): VNode {
  return (
    <div class="view" data-view={name} hidden={view.value !== name}>
      <div class="view-heading">
        <h1>{title}</h1>
        <p class="muted">{lede}</p>
      </div>
      {children}
    </div>
  );
}

function Batch(): VNode {
  return (
    <div class="stack">
      {view.value === "batch" && <LoadProgress loader={loader} />}
      <BatchView
        template={taughtTemplate.value}
        backends={backends.value}
        onEditQuestions={() => show("ask")}
      />
    </div>
  );
}

export function App(): VNode {
  const title = `${VIEWS[view.value]} · Offhand`;
  useEffect(() => {
    document.title = title;
  }, [title]);
  return (
    <>
      <RelayBanner />
      <Header />
      <main class="frame stack">
        {reloadOffer.value === "update" && (
          <Notice actions={<Button onClick={reload}>Reload</Button>}>
            A new version of this page is ready. Reloading keeps your text and questions.
          </Notice>
        )}
        {siteProblem.value && <Notice tone="error">{siteProblem.value}</Notice>}
        <ViewSection
          name="ask"
          title="Ask typed questions about a text"
          lede="A small model answers with probabilities, here in your browser."
        >
          <AskView />
        </ViewSection>
        <ViewSection
          name="batch"
          title="Check your questions on a file"
          lede="Answer every row, and see where the model goes wrong."
        >
          <Batch />
        </ViewSection>
        <ViewSection
          name="tools"
          title="Turn a request into tool calls"
          lede="Every call fits its tool, and what is missing is asked for."
        >
          <ToolsView />
        </ViewSection>
        <ViewSection
          name="extract"
          title="Read a record out of a text"
          lede="Each field shows where it was read. What the text does not say is left out."
        >
          <ExtractView />
        </ViewSection>
        <ViewSection
          name="generate"
          title="Generate text, or JSON that always fits"
          lede="The runtime guarantees the shape. The content is only a small model's best guess."
        >
          <GenerateView />
        </ViewSection>
        <Toasts />
      </main>
      <Footer />
    </>
  );
}
