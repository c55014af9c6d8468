"""A written report, read as a person or a program would read it."""

import json

import lxml.html


def parsed(path):
    """Without running its script."""
    return lxml.html.fromstring(path.read_text("utf-8"))


def record_in(path):
    return json.loads(parsed(path).get_element_by_id("hcpn-report").text)


#: Everything that the viewer shows of one step.
_VIEW = """
const texts = (selector) => [...document.querySelectorAll(selector)].map((element) => element.textContent);
const rows = (id) => [...document.querySelectorAll(`#${id} tbody tr`)].map((row) =>
  [...row.cells].map((cell) => (cell.querySelector("code") ?? cell).textContent));
const view = () => ({
  fired: texts("#progress code"),
  breadcrumb: texts("#breadcrumb li"),
  marking: rows("marking"),
  places: rows("places"),
  binding: rows("binding"),
  counts: [...document.querySelectorAll("#figure .count")].map((g) => [+g.dataset.place, g.lastChild.textContent]),
  highlighted: [...document.querySelectorAll("#figure .node.fired")].map((g) => g.getAttribute("aria-label")),
  row: texts("#transitions .fired button"),
  closeup: texts("#closeup .fired"),
});
"""


class ReportPage:
    def __init__(self, browser, path, place=""):
        self.browser, self.path = browser, path
        self.run, self.click, self.type = browser.run, browser.click, browser.type
        browser.open(path.resolve().as_uri() + place)
        self._wait_for_the_viewer()

    def reload(self):
        self.browser.reload()
        self._wait_for_the_viewer()

    def go_back(self, script="history.back()"):
        self.run(f"await new Promise((resume) => (addEventListener('popstate', resume, {{once: true}}), {script}))")

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)

    def text(self, selector):
        (text,) = self.texts(selector)
        return text

    def search(self, listing, words):
        script = "const field = document.querySelector(arguments[0]); field.focus(); field.value = arguments[1]"
        self.run(f"{script}; field.dispatchEvent(new Event('input'))", f"#{listing} input", words)

    def choose_run(self, key):
        self.run("const {run} = window; run.value = arguments[0]; run.dispatchEvent(new Event('change'))", key)

    def is_in_sight(self, selector):
        """Whether all of an element is in the window, and its top is not under the player."""
        script = """
        const element = document.querySelector(arguments[0]), box = element.getBoundingClientRect();
        return box.bottom <= innerHeight && element.contains(document.elementFromPoint(box.x + 9, box.y + 9));
        """
        return self.run(script, selector)

    def view(self):
        return self.run(_VIEW + "return view()")

    def views(self, button, count):
        """The view now, and after each of so many clicks."""
        loop = "Array.from({length: arguments[1]}, () => (document.getElementById(arguments[0]).click(), view()))"
        return self.run(_VIEW + f"return [view(), ...{loop}]", button, count)

    def _wait_for_the_viewer(self):
        self.browser.wait_for("document.getElementById('progress').textContent")
