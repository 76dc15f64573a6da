import "./styles/tokens.css";
import "./styles/base.css";
import "./ui/ui.css";
import "./shell/shell.css";
import { render } from "preact";
import { refreshSiteModels } from "./engine/site-models.ts";
import { startOffline } from "./offline/register.ts";
import { App } from "./shell/app.tsx";
import { restoreTheme } from "./shell/theme.ts";
import { followShareLinks } from "./templates/share-links.ts";
import { startWebMcp } from "./webmcp.ts";

restoreTheme();
await followShareLinks();
render(<App />, document.getElementById("app") as HTMLElement);
void refreshSiteModels();
void startOffline();
void startWebMcp();
