// The viewer's place in the browser's history and in the address, so that Back, a reload and a link lead to it.

// A place is text such as "#run=sample&step=3&page=t_ch_1". Other fragments belong to the document's sections.
const isPlace = (fragment) => fragment.startsWith("#run=");
const placeText = (parts) => `#${new URLSearchParams(parts)}`.replaceAll("%2F", "/");

class Address {
  #place;
  #depth = history.state?.depth ?? 0;

  // `restore` gets the parts of a place, and whether the viewer is what the address points at.
  constructor(initial, restore) {
    this.#place = initial;
    this.restore = restore;
    addEventListener("popstate", () => this.follow(this.#depth + 1));
  }

  get canGoBack() {
    return this.#depth > 0;
  }

  // An entry that a link made has no state yet. If the link was to a section, the viewer stays as it is.
  follow(depth = 0) {
    const isLinked = isPlace(location.hash);
    this.#place = history.state?.place ?? (isLinked ? location.hash : this.#place);
    this.#depth = history.state?.depth ?? depth;
    history.replaceState({ place: this.#place, depth: this.#depth }, "");
    this.restore(Object.fromEntries(new URLSearchParams(this.#place.slice(1))), isLinked);
  }

  // A step replaces the entry, so that Back leads to the page or the run before, and not through every step.
  keep(place, isNewEntry) {
    if (place === this.#place && isPlace(location.hash)) return;
    this.#place = place;
    if (isNewEntry) history.pushState({ place, depth: ++this.#depth }, "", place);
    else history.replaceState({ place, depth: this.#depth }, "", place);
  }
}
