// One transition with all its arcs. The browser lays it out, so it serves pages of any size, drawn or not.

// Lines break between the items of a guard, before they break within one.
function guardOf({ guard }) {
  const item = (text, index) => html("span", {}, (index ? "" : "[") + text + (index < guard.length - 1 ? ", " : "]"));
  return html("code", { class: "items" }, ...guard.map(item));
}

// A suspect's guard, with what each test gives and the values that it reads.
function testsOf(tests) {
  const item = ({ text, outcome, sign, readings }) => {
    const mark = html("span", { role: "img", "aria-label": outcome }, sign);
    return html("li", { class: outcome }, mark, code(text), " ", html("small", {}, readings));
  };
  return html("ul", { class: "tests" }, ...tests.map(item));
}

// A variable that takes a whole token has the caption of the token's place.
function captionOf(variable, { page, node }, net) {
  const arc = page.module.nodes()[node].arcs.find((own) => own.kind !== "output" && own.inscription === variable);
  return arc ? net.places[page.places[arc.place]].caption : "";
}

class Closeup {
  // A step has the tokens that each arc `carried`, where they are known, and a suspect has a `state` and `tests`.
  constructor(container, { page, node: position, carried, state, tests }, marking, net) {
    const node = page.module.nodes()[position];
    this.container = container;
    const wire = ({ kind }) => html("div", { class: `wire ${kind}`, role: "img", "aria-label": `${kind} arc` });
    this.wires = node.arcs.map(wire);
    const arc = (index) => {
      const { place, kind, inscription } = node.arcs[index];
      const caption = html("small", {}, net.places[page.places[place]].caption);
      const tokens = carried?.[index] && inscription ? html("code", { class: "carried" }, tokenText(carried[index])) : "";
      return html("div", { class: "arc" }, code(inscription || kind), caption, this.wires[index], tokens);
    };
    const row = (place) => {
      const tokens = marking[page.places[place]];
      const count = tokens.length ? html("span", { class: "count" }, tokenCount(tokens)) : "";
      const { name, port } = page.module.places[place];
      const own = [...node.arcs.keys()].filter((index) => node.arcs[index].place === place);
      const ellipse = html("div", { class: port ? "place port" : "place" }, name, count);
      return html("div", { class: "row" }, ellipse, html("div", {}, ...own.map(arc)));
    };
    const places = [...new Set(node.arcs.map(({ place }) => place))];
    const box = html("div", { class: `transition ${carried ? "fired" : tests ? "suspect" : ""}` }, node.name);
    const priority = node.priority === null ? "" : ` priority ${node.priority}`;
    container.replaceChildren(
      html("h3", {}, code(node.name), ` ${state ?? (carried ? "has fired" : "")}`),
      html("p", { class: "aside" }, "On the page ", code(page.path), bracketed(page.caption)),
      html("div", { class: "guard" }, tests?.length ? testsOf(tests) : guardOf(node), priority),
      ...node.extras.map((text) => html("div", { class: "guard" }, code(text))),
      html("div", { class: "star" }, html("div", {}, ...places.map(row)), box),
    );
  }

  // Scrolls no further than it takes to see all of it, or else its start.
  reveal() {
    for (const part of [this.container, this.container.firstChild]) part.scrollIntoView({ block: "nearest" });
  }

  move(arcIndex, isInward) {
    const token = this.wires[arcIndex].appendChild(html("span", { class: "token" }));
    travel(token, [{ left: "0%" }, { left: "100%" }], isInward);
  }
}
