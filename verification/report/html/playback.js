// A position in a run, and the marking there. A counterexample has one more position after its last step: the fault.

class Playback {
  position = 0;
  #fired = 0;

  constructor(run) {
    const { initial, steps } = run.trace();
    Object.assign(this, { run, steps, marking: [...initial], end: steps.length + (run.suspects.length > 0) });
  }

  // The step that led to the marking. There is none at the start, or at the fault.
  get step() {
    return this.steps[this.position - 1];
  }

  get isAtEnd() {
    return this.position === this.end;
  }

  get isAtFault() {
    return this.position > this.steps.length;
  }

  isInLoop(step) {
    return this.run.loopStart !== null && step.number > this.run.loopStart;
  }

  seek(position) {
    this.position = position;
    while (this.#fired < Math.min(position, this.steps.length)) {
      for (const { place, after } of this.steps[this.#fired++].changes) this.marking[place] = after;
    }
    while (this.#fired > position) {
      for (const { place, before } of this.steps[--this.#fired].changes) this.marking[place] = before;
    }
  }
}
