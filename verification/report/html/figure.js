// The figure of one page, with its token counts, its fired transition and the tokens that move.

const PIXELS_PER_POINT = 1.55;
const SMALLEST_SCALE = 0.7;
const POINTS_OF_A_PATH = 24;

const grown = (tree) => (Array.isArray(tree) ? svg(tree[0], tree[1], ...tree.slice(2).map(grown)) : tree);
const wiring = (node) => node.arcs.map(({ place, kind }) => `${place} ${kind}`);

function centreOf(element) {
  const { x, y, width, height } = element.getBBox();
  return { x: x + width / 2, y: y + height / 2 };
}

class Figure {
  // `choose` gets the node that was clicked, and `unfold` is called for a click on a count of hidden ones.
  constructor(pane, page, choose, unfold) {
    Object.assign(this, { pane, page, nodes: page.module.nodes(), root: grown(page.module.figure) });
    const width = parseFloat(this.root.getAttribute("width")) * PIXELS_PER_POINT;
    this.root.removeAttribute("height");
    Object.assign(this.root.style, { maxWidth: `${width}px`, minWidth: `${width * SMALLEST_SCALE}px` });
    this.overlay = this.root.querySelector(".graph").appendChild(svg("g", { class: "overlay" }));
    pane.replaceChildren(this.root);
    this.folds = [...this.root.querySelectorAll("[data-fold]")];
    for (const fold of this.folds) this.#operate(fold, "Search the transitions that are folded away", unfold);
    for (const element of this.root.querySelectorAll("[data-node^=t]")) {
      const node = this.nodes[element.dataset.node.slice(1)];
      this.#operate(element, `${page.children[node.index] ? "Open" : "Show"} ${node.name}`, () => choose(node));
    }
  }

  showMarking(marking) {
    const counts = this.page.places.flatMap((place, index) => {
      if (!marking[place].length || !this.#node(`p${index}`)) return [];
      const { x, y, width } = this.#node(`p${index}`).getBBox();
      const count = tokenCount(marking[place]);
      const half = 3 + 3 * count.length;
      const at = { class: "count", "data-place": index, transform: `translate(${x + width - 5} ${y + 3})` };
      const pill = svg("rect", { x: -half, y: -6, width: 2 * half, height: 12, rx: 6 });
      return [svg("g", at, svg("title", {}, tokenText(marking[place])), pill, svg("text", { y: 3 }, count))];
    });
    this.overlay.replaceChildren(...counts);
  }

  // `marks` has the nodes for each class. The last one is scrolled to.
  highlight(marks) {
    for (const [kind, nodes] of Object.entries(marks)) {
      for (const element of this.root.querySelectorAll(`.${kind}`)) element.classList.remove(kind);
      for (const node of nodes.filter(Boolean)) this.#mark(node, kind);
    }
  }

  #mark(node, kind) {
    const element = this.#standingFor(node);
    const arcs = this.root.querySelectorAll(`[data-arc$=" t${node.index}"]`);
    for (const part of [element, ...arcs]) part.classList.add(kind);
    const [box, pane] = [element.getBoundingClientRect(), this.pane.getBoundingClientRect()];
    if (box.top < pane.top || box.bottom > pane.bottom) this.pane.scrollTop += box.top - pane.top - pane.height / 2;
    if (box.left < pane.left || box.right > pane.right) this.pane.scrollLeft += box.left - pane.left - pane.width / 2;
  }

  // A token between one of the page's places and a node: along their arc, or straight if that is folded away.
  move(place, node, kind, isInward) {
    if (!this.#node(`p${place}`)) return; // a place may be folded away with its transition
    const arcs = [...this.root.querySelectorAll(`[data-arc="p${place} t${node.index}"]`)];
    const path = (arcs.find((arc) => arc.classList.contains(kind)) ?? arcs[0])?.querySelector("path");
    const along = (_, index) => path.getPointAtLength((path.getTotalLength() * index) / (POINTS_OF_A_PATH - 1));
    const points = path
      ? Array.from({ length: POINTS_OF_A_PATH }, along)
      : [this.#node(`p${place}`), this.#standingFor(node)].map(centreOf);
    const token = this.overlay.appendChild(svg("circle", { class: "token", r: 4.5 }));
    travel(token, points.map(({ x, y }) => ({ transform: `translate(${x}px, ${y}px)` })), isInward);
  }

  #node(key) {
    return this.root.querySelector(`[data-node=${key}]`);
  }

  // A node that is folded away is counted below the one, of its own kind and before it, whose arcs are most alike.
  #standingFor(node) {
    const isSubstitution = ({ index }) => index < this.page.children.length;
    const own = new Set(wiring(node));
    const difference = (fold) => {
      const other = this.nodes[fold.dataset.fold.slice(1)];
      if (other.index > node.index || isSubstitution(other) !== isSubstitution(node)) return Infinity;
      return own.size + other.arcs.length - 2 * wiring(other).filter((arc) => own.has(arc)).length;
    };
    const closer = (best, fold) => (difference(fold) <= difference(best) ? fold : best);
    return this.#node(`t${node.index}`) ?? this.folds.reduce(closer);
  }

  #operate(element, label, action) {
    filled(element, { role: "button", tabindex: 0, "aria-label": label }, []);
    element.addEventListener("click", action);
    element.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      action();
    });
  }
}
