// Telling the page that a link has changed. It may have been redrawn since a dialog opened, so whatever shows the link now listens.

import { keyOf } from "./address.js";

/** link is null once it is deleted. focus says that a dialog has just closed, and left the focus to the listener. */
export const announce = (before, link, focus) => dispatchEvent(new CustomEvent("linkchange", { detail: { key: keyOf(before), link, focus } }));
