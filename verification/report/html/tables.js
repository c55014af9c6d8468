// What each of the viewer's tables shows.

const pageWords = (page) => (page ? `${page.module.name} ${page.caption}` : "");

function tablesOf(viewer) {
  const { places } = viewer.net;
  const tokensIn = (place) => tokenCell(viewer.playback.marking[place]);
  const changed = (place) => (viewer.playback.step?.changes.some((change) => change.place === place) ? "changed" : "");
  const captioned = (content, caption) => html("div", {}, content, html("small", {}, caption));
  const local = (index) => viewer.page.module.places[index];

  function details(node) {
    const subpage = viewer.page.children[node.index];
    if (subpage) return [code(`subpage ${subpage.module.name}${bracketed(subpage.caption)}`)];
    const outputs = node.arcs.filter(({ kind }) => kind === "output");
    const given = outputs.map(({ place, inscription }) => `${local(place).name}: ${inscription}`);
    return [guardOf(node), ...[...node.extras, ...given].map((text) => code(text))];
  }

  function markOf(node) {
    if (node === viewer.nodeOf(viewer.playback.step)) return "fired";
    return viewer.suspected.includes(node) ? "suspect" : node === viewer.chosen ? "current" : "";
  }

  function placeCell(index) {
    const { name, colour, port, fusion } = local(index);
    const { caption } = places[viewer.page.places[index]];
    return captioned(code(name), [caption, colour, port, fusion && `fusion ${fusion}`].filter(Boolean).join(" · "));
  }

  return {
    transitions: new Listing("transitions", {
      title: "Transitions of this page",
      head: ["Name", "Guard and outputs, or subpage"],
      size: 8,
      cells: (node) => [link(node.name, () => viewer.choose(node)), html("div", {}, ...details(node))],
      words: (node) => [node.name, ...node.guard, pageWords(viewer.page.children[node.index])].join(" "),
      mark: markOf,
    }),
    binding: new Listing("binding", {
      noun: "variables",
      title: "Binding",
      head: ["Variable", "Value"],
      cells: ([name, value, caption]) => [captioned(code(name), caption), valueCell(value)],
      words: (pair) => pair.join(" "),
    }),
    places: new Listing("places", {
      title: "Marking of this page",
      head: ["Place", "Tokens"],
      size: 16,
      cells: (index) => [placeCell(index), tokensIn(viewer.page.places[index])],
      words: (index) => local(index).name,
      mark: (index) => changed(viewer.page.places[index]),
    }),
    pages: new Listing("pages", {
      head: ["Page", "Module"],
      size: 8,
      cells: (page) => [link(page.path, () => viewer.open(page)), captioned(code(page.module.name), page.caption)],
      words: (page) => `${page.path} ${pageWords(page)}`,
      mark: (page) => (page === viewer.page ? "current" : ""),
    }),
    steps: new Listing("steps", {
      head: ["Step", "Transition"],
      cells: (step) => [
        formatted(step.number) + (step.time && `, at time ${step.time}`) + (viewer.playback.isInLoop(step) ? " (loop)" : ""),
        html("a", { href: placeText({ run: viewer.playback.run.key, step: step.number }) }, step.name),
      ],
      words: (step) => `step ${step.number} ${step.name} ${step.page.caption}`,
      mark: (step) => (step === viewer.playback.step ? "fired" : ""),
    }),
    marking: new Listing("marking", {
      noun: "places",
      head: ["Place", "Tokens"],
      size: 25,
      cells: (place) => [captioned(code(places[place].name), places[place].caption), tokensIn(place)],
      words: (place) => Object.values(places[place]).join(" "),
      mark: changed,
    }),
    declarations: new Listing("declarations", {
      head: ["Declaration"],
      size: 25,
      cells: (text) => [valueCell(text)],
      words: (text) => text,
    }),
  };
}
