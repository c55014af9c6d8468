// From the packed lists of pages.py, runs.py and figures.py to objects with names.

async function unpacked(base64) {
  const characters = atob(base64);
  const bytes = new Uint8Array(characters.length).map((_, index) => characters.charCodeAt(index));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const data = await new Response(stream).json();
  const text = (number) => data.texts[number];
  const pages = pagesOf(data, text);
  return {
    pages,
    places: data.places.map(([name, caption]) => ({ name: text(name), caption: text(caption) })),
    declarations: data.declarations.map(text),
    runs: data.runs.map((run) => ({
      ...run,
      about: text(run.about),
      ending: text(run.ending),
      suspects: run.suspects.map((suspect) => suspectOf(suspect, pages, text)),
      trace: once(() => traceOf(data.traces[run.trace], pages, text)),
    })),
  };
}

function once(make) {
  let made;
  return () => (made ??= make());
}

// A page is an instance of a module. Its nodes are the substitution transitions, in the order of its children,
// and then the plain ones. `places` gives the place of the flat net that each of the module's stands for.
function pagesOf(data, text) {
  const modules = data.modules.map(([name, places, nodes], number) => ({
    name: text(name),
    figure: data.figures[number],
    places: places.map((place) => placeOf(place.map(text))),
    nodeName: (index) => text(nodes[index][0]),
    nodes: once(() => nodes.map((node, index) => nodeOf(node, index, text))),
  }));
  const pages = [];
  for (const [path, moduleNumber, parentNumber, places, caption] of data.pages) {
    const [module, parent] = [modules[moduleNumber], pages[parentNumber]];
    const index = parent?.children.length;
    const name = parent ? parent.module.nodeName(index) : module.name;
    pages.push({ path: text(path), caption: text(caption), name, module, parent, index, places, children: [] });
    parent?.children.push(pages.at(-1));
  }
  return pages;
}

function placeOf([name, colour, port, fusion]) {
  return { name, colour, port, fusion };
}

// `extras` are a delay and the lines of a code segment, if the transition has them.
function nodeOf([name, arcs, guard, priority, extras], index, text) {
  return {
    index,
    priority,
    name: text(name),
    guard: guard.map(text),
    extras: extras.map(text),
    arcs: arcs.map(([place, kind, inscription]) => ({ place, kind, inscription: text(inscription) })),
  };
}

function elementOf([name, page, node, binding], pages, text) {
  return { name: text(name), page: pages[page], node, binding: binding.map((pair) => pair.map(text)) };
}

function suspectOf([element, state, tests], pages, text) {
  const testOf = ([item, outcome, sign, readings]) => ({ text: text(item), outcome, sign, readings: text(readings) });
  return { ...elementOf(element, pages, text), state, tests: tests.map(testOf) };
}

function traceOf(trace, pages, text) {
  const token = ([count, colour, stamp = 0]) => ({ count: text(count), colour: text(colour), stamp: text(stamp) });
  const tokens = (counted) => counted?.map(token);
  const initial = trace.initial.map(tokens);
  const marking = [...initial];
  function changeOf([place, after]) {
    const before = marking[place];
    marking[place] = tokens(after);
    return { place, before, after: marking[place] };
  }
  const steps = trace.steps.map(([element, changes, carried, time], index) => ({
    ...elementOf(element, pages, text),
    number: index + 1,
    time: text(time),
    carried: carried.map(tokens),
    changes: changes.map(changeOf),
  }));
  return { initial, steps };
}
