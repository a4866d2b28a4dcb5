// The pages work without this script. It keeps them live, applies searches and
// forms as they are typed, and adds tooltips, zooming and copying.

import { startControls } from "./controls";
import { startLive } from "./live";
import { startTooltips } from "./tooltip";

startLive();
startControls();
startTooltips();
