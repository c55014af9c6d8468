// A table of any length. It holds one sheet of rows at a time, and can be searched if it has more.

class Listing {
  #items = [];
  #matches = [];
  #first = 0;

  // `cells` and `words` give what an item shows and is found by; `mark` gives its row's class.
  constructor(id, { noun = id, title = "", head, size = 10, cells, words, mark = () => "" }) {
    const container = byId(id);
    Object.assign(this, { container, size, cells, words, mark });
    this.search = html("input", { type: "search", placeholder: `Search ${noun}`, "aria-label": `Search ${noun}` });
    this.search.addEventListener("input", () => this.#filter());
    this.count = html("span", { class: "count" });
    this.earlier = button("‹", () => this.#turn(-1), { "aria-label": `Earlier ${noun}` });
    this.later = button("›", () => this.#turn(1), { "aria-label": `Later ${noun}` });
    this.tools = html("span", { class: "tools" }, this.search, this.count, this.earlier, this.later);
    this.body = html("tbody");
    const header = html("tr", {}, ...head.map((name) => html("th", { scope: "col" }, name)));
    container.classList.add("listing");
    container.append(
      html("div", { class: "bar" }, title && html("h3", {}, title), this.tools),
      html("table", {}, html("thead", {}, header), this.body),
    );
  }

  // Other items start afresh. The sheet turns to `wanted`, if the search lets that item through.
  show(items, wanted) {
    if (items !== this.#items) {
      [this.#items, this.#matches, this.#first, this.search.value] = [items, items, 0, ""];
    }
    const position = this.#matches.indexOf(wanted);
    if (position >= 0) this.#first = position - (position % this.size);
    this.#draw();
  }

  // The items that have the very phrase, so that "tree 7" is not "tree 73"; failing that, those with all its words.
  #filter() {
    const spaced = (text) => ` ${text.toLowerCase().replace(/[\s,]+/g, " ").trim()} `;
    const [phrase, texts] = [spaced(this.search.value), this.#items.map((item) => spaced(this.words(item)))];
    const having = (parts) => this.#items.filter((_, index) => parts.every((part) => texts[index].includes(part)));
    const exact = having([phrase]);
    this.#matches = exact.length ? exact : having(phrase.split(" "));
    this.#first = 0;
    this.#draw();
  }

  #turn(direction) {
    const first = this.#first + direction * this.size;
    if (first >= 0 && first < this.#matches.length) this.#first = first;
    this.#draw();
  }

  #draw() {
    const sheet = this.#matches.slice(this.#first, this.#first + this.size);
    const [total, last] = [this.#matches.length, this.#first + sheet.length];
    const focused = [...this.body.querySelectorAll("button")].indexOf(document.activeElement);
    const cell = (content) => html("td", {}, content);
    const row = (item) => html("tr", { class: this.mark(item) }, ...this.cells(item).map(cell));
    this.body.replaceChildren(...sheet.map(row));
    this.body.querySelectorAll("button")[focused]?.focus({ preventScroll: true });
    const range = `${formatted(this.#first + 1)}–${formatted(last)}`;
    this.count.textContent = total ? `${range} of ${formatted(total)}` : "none";
    allow(this.earlier, this.#first > 0);
    allow(this.later, last < total);
    this.tools.hidden = this.#items.length <= this.size;
    this.container.hidden = !this.#items.length;
  }
}
