"""A running `mtcnn review`, and what its page would ask of it."""

import http.client
import io
import json
import subprocess
import time
import uuid
from urllib.parse import urlsplit

import numpy as np
from PIL import Image

PATIENCE = 60


def until(condition):
    """Waits for a true value, and returns it."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.03)
    return result


def records_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def is_black(picture, x, y):
    return np.asarray(picture)[y - 3 : y + 3, x - 3 : x + 3].max() < 30


class Server:
    def __init__(self, arguments, folder):
        self.process = subprocess.Popen(arguments, cwd=folder, stdout=subprocess.PIPE, text=True)
        self.url = self.process.stdout.readline().strip()
        assert self.url

    def stop(self):
        self.process.terminate()
        self.process.communicate()

    def ask(self, route, body=None, host=None):
        parts = urlsplit(self.url)
        connection = http.client.HTTPConnection(parts.netloc)
        connection.request(
            "GET" if body is None else "POST",
            route if route.startswith("/") else parts.path + route,
            None if body is None else json.dumps(body),
            {"Host": host or parts.netloc},
        )
        response = connection.getresponse()
        return response.status, response.read()

    def json(self, route, body=None):
        status, answer = self.ask(route, body)
        assert status == 200, answer
        return json.loads(answer)

    def inputs(self):
        """By name, once nothing more is being done to them."""

        def settled():
            inputs = [each for each in self.json("changes/0")["inputs"] if each["isListed"]]
            done = all(
                each["status"] in ("ready", "failed") and not each["isFollowing"] for each in inputs
            )
            return done and {each["name"]: each for each in inputs}

        return until(settled)

    def route(self, name):
        return f"inputs/{self.inputs()[name]['key']}"

    def tracks(self, name):
        return self.json(f"{self.route(name)}/tracks")["tracks"]

    def picture(self, name, frame=0, kind="hidden"):
        status, answer = self.ask(f"{self.route(name)}/frames/{frame}/{kind}/2048")
        assert status == 200, answer
        return Image.open(io.BytesIO(answer)).convert("RGB")

    def try_edit(self, name, *steps, generation=0):
        edit = {"id": uuid.uuid4().hex, "generation": generation, "steps": steps}
        return self.ask(f"{self.route(name)}/edits", edit)

    def edit(self, name, *steps):
        """Returns the steps that undo it."""
        status, answer = self.try_edit(name, *steps)
        assert status == 200, answer
        return json.loads(answer)

    def export(self, action="start"):
        self.json(f"export/{action}", {})
        until(lambda: self.json("export")["stage"] in ("done", "stopped"))
        return self.json("export")


def add(box, frame=0):
    return {"replace": {"frame": frame, "before": None, "after": {"box": box}}}


def span(track, **ends):
    return [{"at": {"frame": track["frame"], "box": track["box"]}, **ends}]
