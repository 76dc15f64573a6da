import "./styles/tokens.css";
import "./styles/base.css";
import "./ui/ui.css";
import "./shell/shell.css";
import { computed } from "@preact/signals";
import { render } from "preact";
import { connected } from "./engine/session.ts";
import { refreshSiteModels } from "./engine/site-models.ts";
import { generatorCapabilities } from "./generate/generator.ts";
import { startOffline } from "./offline/register.ts";
import { App } from "./shell/app.tsx";
import { restoreTheme } from "./shell/theme.ts";
import { followShareLinks } from "./templates/share-links.ts";
import { startWebMcp } from "./webmcp.ts";

const usesGpu = computed(() =>
  [...connected.value, generatorCapabilities.value].some((each) => each?.kernel === "webgpu"),
);

restoreTheme();
await followShareLinks();
render(<App />, document.getElementById("app") as HTMLElement);
void refreshSiteModels();
void startOffline(usesGpu);
void startWebMcp();
