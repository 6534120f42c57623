// The control that chooses a period. Its choice is in the address, so Back and a reload show what the control says.

import { $ } from "./dom.js";

/** Sets the control from the address, and keeps the address up to date. */
export function keepRangeInAddress() {
  const asked = new URLSearchParams(location.search).get("range");
  const input = [...$("#range").elements].find(({ value }) => value === asked);
  if (input) input.checked = true;
  $("#range").addEventListener("change", ({ target }) => {
    const address = new URL(location);
    address.searchParams.set("range", target.value);
    history.replaceState(null, "", address);
  });
}
