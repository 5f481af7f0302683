import { showActions } from "./actions.js";
import { showApps, showInteractions } from "./choosers.js";
import { showHeader } from "./header.js";
import { showPanel } from "./panel.js";
import { Session } from "./session.js";
import { signIn } from "./signin.js";
import { showTabs } from "./tabs.js";
import { showTrial } from "./trial.js";

const session = new Session(await signIn());
showHeader(session);
showPanel(session);
showActions(session);
showTrial(session);
const tab = showTabs();
showInteractions(session, tab);
showApps(session, tab);
