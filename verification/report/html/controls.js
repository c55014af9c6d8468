// The buttons and keys of the viewer, and its start.

const KEEPS_ARROW_KEYS = "input[type=search], input[type=range], select";

function isInSight(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

// The keys work without the focus too, as it is lost whenever the element that had it is drawn anew.
function stepOfKey({ key, target, altKey, ctrlKey, metaKey, shiftKey }) {
  const scrollsSideways = target.id === "figure" && target.scrollWidth > target.clientWidth;
  if (altKey || ctrlKey || metaKey || shiftKey || scrollsSideways || target.matches(KEEPS_ARROW_KEYS)) return 0;
  const isMeant = byId("viewer").contains(target) || isInSight(byId("viewer"));
  return (isMeant && { ArrowLeft: -1, ArrowRight: 1 }[key]) || 0;
}

function connect(viewer) {
  const on = (id, event, action) => byId(id).addEventListener(event, action);
  const after = (distance) => viewer.playback.position + distance;
  byId("run").append(...viewer.net.runs.map(({ key, title }) => html("option", { value: key }, title)));
  on("run", "change", () => viewer.start(byId("run").value));
  on("first", "click", () => viewer.jump(0));
  on("previous", "click", () => viewer.jump(after(-1)));
  on("next", "click", () => viewer.jump(after(1)));
  on("last", "click", () => viewer.jump(viewer.playback.end));
  on("play", "click", () => viewer.playOrPause());
  on("follow", "change", () => viewer.remember());
  on("back", "click", () => viewer.address.canGoBack && history.back());
  on("fit", "change", () => byId("figure").classList.toggle("fitted", byId("fit").checked));

  // Browsers limit how often the address may change, so it waits until the slider or a held key is let go.
  on("position", "input", () => viewer.slide(byId("position").valueAsNumber));
  on("position", "change", () => viewer.remember());
  addEventListener("keyup", (event) => stepOfKey(event) && viewer.remember());
  addEventListener("keydown", (event) => {
    if (!stepOfKey(event)) return;
    event.preventDefault();
    viewer.slide(after(stepOfKey(event)));
  });

  for (const element of document.querySelectorAll("[data-run]")) {
    element.hidden = false;
    element.addEventListener("click", () => {
      viewer.start(element.dataset.run, element.dataset.step);
      byId("net").scrollIntoView();
      byId("next").focus({ preventScroll: true });
    });
  }
}

// Open every folded section before printing, for browsers in which the style cannot.
addEventListener("beforeprint", () => {
  for (const folded of document.querySelectorAll("section:not(#net) details")) folded.open = true;
});

const viewer = new Viewer(await unpacked(byId("viewer-data").textContent));
byId("no-viewer").hidden = true;
byId("viewer").hidden = false;
connect(viewer);
viewer.address.follow();
