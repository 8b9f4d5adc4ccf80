"""The page in a real browser, used as a person would use it."""

import base64
import io

from PIL import Image
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput

from .server import until


class Page:
    def __init__(self, driver, kind):
        self.driver = driver
        self.is_phone = kind == "phone"

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def open(self, url):
        self.driver.get(url)
        self.run("window.faults = []; onerror = onunhandledrejection = (e) => faults.push(`${e}`)")
        self.settle()

    def settle(self):
        until(lambda: self.run("return document.querySelector('main')?.ariaBusy") == "false")

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def text(self, selector):
        return self.run("return document.querySelector(arguments[0])?.textContent", selector)

    def wait_for(self, selector, text):
        until(lambda: text in (self.text(selector) or ""))

    def control(self, name):
        """The one that shows, by the name that a screen reader gives it."""
        script = """const all = [...document.querySelectorAll("button, input, select")];
        return all.find((control) => {
            const label = control.ariaLabel ?? (control.labels[0] ?? control).textContent;
            return control.checkVisibility() && label.trim() === arguments[0];
        })"""
        return until(lambda: self.run(script, name))

    def click(self, *names):
        for name in names:
            self.control(name).click()

    def press(self, *keys):
        for key in keys:
            self.driver.switch_to.active_element.send_keys(key)

    def choose(self, name):
        if self.is_phone:
            self.click("Files")
        until(lambda: self.all(f"#inputs [title='{name}']"))[0].click()
        self.wait_for("#name", name)
        self.settle()

    def on_screen(self, size, point):
        """Where a point of a picture of this size is, while all of it is in view."""
        room = self.run("return document.getElementById('canvas').getBoundingClientRect()")
        scale = min(room["width"] / size[0], room["height"] / size[1])
        x = room["x"] + room["width"] / 2 + (point[0] - size[0] / 2) * scale
        y = room["y"] + room["height"] / 2 + (point[1] - size[1] / 2) * scale
        return {"x": round(x), "y": round(y)}

    def stroke(self, size, *paths):
        """A pointer follows each path of points, all at once. One point is a click or a tap."""
        kind = "touch" if self.is_phone else "mouse"
        actions = ActionBuilder(self.driver, mouse=PointerInput(kind, f"{kind} 0"))
        pointers = [actions.pointer_inputs[0]]
        pointers += [actions.add_pointer_input(kind, f"{kind} {n}") for n in range(1, len(paths))]
        for pointer, (first, *rest) in zip(pointers, paths, strict=True):
            pointer.create_pointer_move(duration=0, **self.on_screen(size, first))
            pointer.create_pointer_down(button=0)
            for point in rest:
                pointer.create_pointer_move(duration=30, **self.on_screen(size, point))
            pointer.create_pointer_up(button=0)
        actions.perform()

    def draw(self, size, start, end):
        if self.is_phone:
            self.click("Add face")
        middle = [(a + b) / 2 for a, b in zip(start, end, strict=True)]
        self.stroke(size, [start, middle, end])
        self.settle()

    def picture(self, size):
        """What the canvas shows of a picture of this size."""
        url = self.run("return document.getElementById('canvas').toDataURL()")
        shown = Image.open(io.BytesIO(base64.b64decode(url.split(",")[1])))
        return shown.crop(shown.getbbox()).convert("RGB").resize(size)

    def export(self):
        self.click("Export")
        cautions = until(lambda: self.text("#export-title")) and self.text("#export-cautions")
        self.click("Write the copies")
        self.wait_for("#export-title", "Exported")
        return cautions
