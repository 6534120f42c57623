// The reader's place in a list, kept in the history entry for Back and a reload.

const scrollPauseMs = 200;

/** Records the place from now on. Returns the earlier one, as { rows, top }, if this entry has one. */
export function trackPlace(list) {
  // The browser would scroll before the rows are there.
  history.scrollRestoration = "manual";
  const save = () => list.children.length > 0 && history.replaceState({ rows: list.children.length, top: scrollY }, "");
  let timer;
  addEventListener("scroll", () => {
    clearTimeout(timer);
    timer = setTimeout(save, scrollPauseMs);
  });
  addEventListener("click", save);
  return history.state;
}
