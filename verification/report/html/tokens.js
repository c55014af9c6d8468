// Tokens: as text, as a count, and animated along an arc.

const TRAVEL_MILLISECONDS = 400;

const countedText = ({ count, colour, stamp }) => `${count}\`${colour}${stamp}`;
const tokenText = (tokens) => tokens.map(countedText).join(tokens[0]?.stamp ? " +++ " : " ++ ") || "empty";
const tokenCount = (tokens) => String(tokens.reduce((sum, { count }) => sum + BigInt(count), 0n));
const valueCell = (text) => html("code", { class: "value" }, text);
const tokenCell = (tokens) => html("code", { class: tokens.length ? "value" : "value empty" }, tokenText(tokens));

// A step has two phases: tokens go to the transition, and then come from it. Undoing it swaps the two.
function journeys(arcs, carried, isBackwards) {
  return arcs.flatMap((arc, index) => {
    const ways = { input: [true], output: [false], double: [true, false] }[arc.kind];
    const moves = carried[index]?.length !== 0;
    return moves ? ways.map((isTaken) => ({ arc, index, isInward: isTaken !== isBackwards })) : [];
  });
}

// `frames` lead from the place to the transition. The token is gone once it has arrived.
function travel(token, frames, isInward) {
  const timing = { duration: TRAVEL_MILLISECONDS, delay: isInward ? 0 : TRAVEL_MILLISECONDS, easing: "ease-in-out" };
  const shown = frames.map((frame) => ({ ...frame, opacity: 1 }));
  token.animate(isInward ? shown : shown.reverse(), timing).onfinish = () => token.remove();
}
