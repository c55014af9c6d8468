// What is shown for a page and a position in a run.

const PLAY_MILLISECONDS = 2 * TRAVEL_MILLISECONDS + 300;

const ancestry = (page) => (page ? [...ancestry(page.parent), page] : []);

class Viewer {
  #timer = null;

  constructor(net) {
    this.net = net;
    this.allPlaces = [...net.places.keys()];
    this.tables = tablesOf(this);
    this.tables.declarations.show(net.declarations);
    this.address = new Address(placeText({ run: net.runs[0].key }), (place, isLinked) => {
      this.#restore(place);
      if (isLinked) byId("net").scrollIntoView();
    });
  }

  start(run, step) {
    const page = byId("follow").checked ? {} : { page: this.page.path, follow: "no" };
    this.#restore({ run, step, ...page });
    this.remember(true);
  }

  open(page, nodeIndex) {
    const isOther = page !== this.page;
    this.#pause();
    this.#turnTo(page);
    this.chosen = page.module.nodes()[nodeIndex];
    this.#draw();
    this.remember(isOther);
    byId("breadcrumb").focus();
    if (this.chosen) this.closeup.reveal();
  }

  choose(node) {
    if (this.page.children[node.index]) return this.open(this.page.children[node.index]);
    this.#pause();
    this.chosen = node;
    this.#draw();
    this.remember();
    this.closeup.reveal();
  }

  jump(position) {
    this.slide(position);
    this.remember();
  }

  slide(position) {
    this.#pause();
    this.#seek(position);
  }

  playOrPause() {
    if (this.#timer) return this.#pause();
    const advance = () => {
      this.#seek(this.playback.position + 1);
      this.remember();
      if (this.playback.isAtEnd) this.#pause();
    };
    if (this.playback.isAtEnd) this.#seek(0);
    this.#timer = setInterval(advance, PLAY_MILLISECONDS);
    byId("play").textContent = "Pause";
    advance();
  }

  remember(isNewEntry = false) {
    this.address.keep(this.#place(), isNewEntry);
    allow(byId("back"), this.address.canGoBack);
  }

  // The node of this page that stands for a step or a suspect: the transition, or the substitution above it.
  nodeOf(step) {
    const below = ancestry(step?.page).find((page) => page.parent === this.page);
    return this.page.module.nodes()[step?.page === this.page ? step.node : below?.index];
  }

  // The nodes of this page that are blamed, once the run has come to its fault.
  get suspected() {
    const { isAtFault, run } = this.playback;
    return isAtFault ? run.suspects.map((suspect) => this.nodeOf(suspect)).filter(Boolean) : [];
  }

  #place() {
    const { run, position, isAtFault } = this.playback;
    const parts = { run: run.key, step: isAtFault ? "fault" : position, page: this.page.path };
    if (this.chosen) parts.transition = this.chosen.name;
    if (!byId("follow").checked) parts.follow = "no";
    return placeText(parts);
  }

  // An address may have been typed, or be of another report, so a part that names nothing is passed over.
  #restore({ run: key, step, page, transition, follow }) {
    const run = this.net.runs.find((own) => own.key === key) ?? this.net.runs[0];
    this.#pause();
    this.playback = new Playback(run);
    const { end } = this.playback;
    this.playback.seek(step === "fault" ? end : Math.max(0, Math.min(parseInt(step) || 0, end)));
    const suspects = run.suspects.flatMap((own) => [" ", link(own.name, () => this.#showSuspect(own))]);
    byId("about").replaceChildren(run.about, suspects.length ? " Look at:" : "", ...suspects);
    byId("run").value = run.key;
    byId("position").max = end;
    byId("follow").checked = follow !== "no";
    this.#turnTo(this.net.pages.find(({ path }) => path === page) ?? this.#pageOfRun());
    this.chosen = this.page.module.nodes().find(({ name }) => name === transition);
    this.#draw();
    allow(byId("back"), this.address.canGoBack);
  }

  #showSuspect({ page, node }) {
    this.playback.seek(this.playback.end);
    this.open(page, node);
  }

  #pageOfRun() {
    const { isAtFault, run, step } = this.playback;
    return (isAtFault ? run.suspects[0] : step)?.page ?? this.net.pages[0];
  }

  #seek(position) {
    const { playback } = this;
    if (position < 0 || position > playback.end || position === playback.position) return;
    const [distance, undone] = [position - playback.position, playback.step];
    playback.seek(position);
    this.#turnTo(byId("follow").checked ? this.#pageOfRun() : this.page);
    this.#draw();
    if (byId("closeup").getBoundingClientRect().top > innerHeight) byId("net").scrollIntoView();
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    if (distance === 1 && playback.step) this.#animate(playback.step, false);
    if (distance === -1 && undone) this.#animate(undone, true);
  }

  #pause() {
    clearInterval(this.#timer);
    this.#timer = null;
    byId("play").textContent = "Play";
  }

  #turnTo(page) {
    this.chosen = undefined;
    if (page === this.page) return;
    this.page = page;
    this.ownPlaces = [...page.places.keys()];
    const crumbs = ancestry(page.parent).map((above) => link(above.name, () => this.open(above)));
    byId("breadcrumb").replaceChildren(...[...crumbs, code(page.name)].map((crumb) => html("li", {}, crumb)));
    const isDrawn = Array.isArray(page.module.figure);
    const [pane, unfold] = [byId("figure"), () => this.tables.transitions.search.focus()];
    pane.replaceChildren();
    pane.hidden = byId("fitting").hidden = !isDrawn;
    pane.scrollTo(0, 0);
    this.figure = isDrawn ? new Figure(pane, page, (node) => this.choose(node), unfold) : undefined;
    const opening = page.children.length ? "A transition with a double border opens its subpage. " : "";
    const advice = isDrawn
      ? `${opening}The figure rounds numbers; the tables are exact.`
      : `${page.module.figure} Choose a transition below to see it with its arcs.`;
    byId("caption").replaceChildren("Module ", code(page.module.name), `${bracketed(page.caption)}. ${advice}`);
  }

  #draw() {
    const { page, playback } = this;
    const { step, marking, position } = playback;
    const [fired, suspected, shown] = [this.nodeOf(step), this.suspected, this.#inCloseup()];
    this.figure?.showMarking(marking);
    this.figure?.highlight({ fired: [fired], suspect: suspected.toReversed(), chosen: [this.chosen] });
    byId("closeup").replaceChildren();
    this.closeup = shown && new Closeup(byId("closeup"), shown, marking, this.net);
    this.tables.transitions.show(page.module.nodes(), this.chosen ?? fired ?? suspected[0]);
    this.tables.binding.show(shown?.binding?.map((pair) => [...pair, captionOf(pair[0], shown, this.net)]) ?? []);
    this.tables.places.show(this.ownPlaces);
    this.tables.pages.show(this.net.pages, page);
    this.tables.steps.show(playback.steps, step);
    this.tables.marking.show(this.allPlaces);
    byId("position").value = position;
    const hadFocus = byId("progress").contains(document.activeElement);
    byId("progress").replaceChildren(...this.#progress());
    if (hadFocus) byId("next").focus({ preventScroll: true });
    for (const id of ["first", "previous"]) allow(byId(id), position > 0);
    for (const id of ["next", "last"]) allow(byId(id), !playback.isAtEnd);
  }

  // The transition that was chosen, or else the step's or a suspect, or else the page's first.
  #inCloseup() {
    const { page, chosen, playback } = this;
    const current = playback.isAtFault ? playback.run.suspects : playback.step ? [playback.step] : [];
    const isChosen = (own) => own.page === page && own.node === chosen.index;
    if (chosen) return current.find(isChosen) ?? { page, node: chosen.index };
    const wanted = current.find((own) => this.nodeOf(own)) ?? (byId("follow").checked ? undefined : current[0]);
    return wanted ?? (page.module.nodes()[page.children.length] && { page, node: page.children.length });
  }

  #progress() {
    const { playback } = this;
    const { step, steps, run, position, isAtFault } = playback;
    const count = formatted(steps.length);
    const marking = isAtFault && steps.length ? `The marking after step ${count}.` : "The initial marking.";
    const title = isAtFault ? "The fault" : `Step ${formatted(position)} of ${count}`;
    const parts = [html("strong", {}, title), " ", step ? code(step.name) : marking];
    if (step?.time) parts.push(` at time ${step.time}`);
    if (step && playback.isInLoop(step)) parts.push(" ", html("span", { class: "tag" }, "in the loop"));
    if (position >= steps.length && run.ending) parts.push(" ", html("em", {}, run.ending));
    if (position >= steps.length && run.loopStart !== null) {
      parts.push(" ", link("Return to its start", () => this.jump(run.loopStart)));
    }
    return [...parts, " ", html("a", { href: this.#place(), id: "link" }, "Link")];
  }

  #animate(step, isBackwards) {
    const [shown, { arcs }] = [this.nodeOf(step), step.page.module.nodes()[step.node]];
    for (const { arc, index, isInward } of journeys(arcs, step.carried, isBackwards)) {
      if (!isBackwards) this.closeup.move(index, isInward);
      // Seen from a page above, only the tokens of that page's own places move.
      const place = step.page === this.page ? arc.place : this.page.places.indexOf(step.page.places[arc.place]);
      if (shown && place >= 0) this.figure?.move(place, shown, arc.kind, isInward);
    }
  }
}
