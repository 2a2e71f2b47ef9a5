"""A real `ahpkit serve` process on loopback, and HTTP clients that send what its pages send."""

import asyncio
import csv
import html
import io
import itertools
import json
import re
import secrets
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx

TRIP_FORM = {"goal": "A trip", "outline": "Cost\nTime\nComfort\nRisk"}

_sequence_numbers = itertools.count(1)


class ServerProcess:
    """A context manager that starts the server on a free port, and kills it on exit."""

    def __init__(self, data_directory, *arguments):
        self.data_directory, self.arguments, self.port = Path(data_directory), arguments, 0

    def __enter__(self):
        self._stderr_file = tempfile.TemporaryFile()
        self.start()
        self.client = httpx.Client(base_url=self.origin, trust_env=False, timeout=120, verify=False)
        return self

    def __exit__(self, *_):
        self.client.close()
        self.kill()
        self._stderr_file.close()

    def start(self):
        """Start the process. A restart uses the same port."""
        command = [sys.executable, "-m", "ahpkit", "serve", "--port", str(self.port), *self.arguments]
        self.process = subprocess.Popen(
            [*command, "--data", self.data_directory],
            stdout=subprocess.PIPE,
            stderr=self._stderr_file,
            text=True,
        )
        self.startup_output = ""
        while "Listening" not in self.startup_output:
            line = self.process.stdout.readline()
            assert line, self.stderr
            self.startup_output += line
        self.sign_in_link = re.search(r"\S+#\S+", self.startup_output)[0]
        self.token = self.sign_in_link.partition("#")[2]
        self.port = int(re.search(r"port (\d+)", self.startup_output)[1])
        self.origin = f"http://127.0.0.1:{self.port}"

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    @property
    def stderr(self):
        self._stderr_file.seek(0)
        return self._stderr_file.read().decode()

    def request(self, token, method, path, headers=(), **kwargs):
        authorization = {} if token is None else {"Authorization": f"Bearer {token}"}
        return self.client.request(method, path, headers=authorization | dict(headers), **kwargs)

    def get(self, path, **kwargs):
        return self.request(self.token, "GET", f"/owner/-{path}", **kwargs)

    def post(self, path, data=None, **kwargs):
        return self.request(self.token, "POST", f"/owner/-{path}", data=data, **kwargs)

    def create_study(self, *, is_open=True, **fields):
        response = self.post("/new", TRIP_FORM | fields)
        assert response.status_code == 303, response.text
        study = StudyClient(self, re.search(r"/studies/\d+", response.headers["location"])[0])
        if is_open:
            assert study.post("/state/open").status_code == 303
        return study

    def upload_file(self, name, content):
        """Return the path of the upload's page."""
        location = self.post("/files", files={"file": (name, content)}).headers["location"]
        return re.search(r"/files/\w+", location)[0]


class StudyClient:
    """The owner's requests for one study."""

    def __init__(self, server, path):
        self.server, self.path = server, path

    def get(self, path="", **kwargs):
        return self.server.get(self.path + path, **kwargs)

    def post(self, path, data=None, **kwargs):
        return self.server.post(self.path + path, data, **kwargs)

    @property
    def link_token(self):
        return re.search(r"/answer#(\w+)", self.get().text)[1]

    def add_respondent(self):
        response = self.server.request(
            self.link_token, "POST", "/api/join", json={"nonce": secrets.token_hex(18)}
        )
        return RespondentClient(self.server, response.json()["token"])

    def create_links(self, *names):
        assert self.post("/people", {"labels": "\n".join(names)}).status_code == 303
        links = {row["name"].lstrip("'"): row["link"] for row in parse_csv(self.get("/links.csv"))}
        return [links[name] for name in names]

    def get_judgments(self, **params):
        return parse_csv(self.get("/answers.csv", params=params))

    def save_exports(self, output_directory, **params):
        paths = output_directory / "answers.csv", output_directory / "model.yaml"
        for path in paths:
            path.write_bytes(self.get(f"/{path.name}", params=params).content)
        return paths


class RespondentClient:
    """One respondent's requests."""

    def __init__(self, server, token):
        self.server, self.token = server, token
        self.payload = self.get_payload()
        self.questions = self.payload["questions"]

    def get_payload(self):
        return self.server.request(self.token, "GET", "/api/survey").json()

    def post(self, path, **body):
        return self.server.request(self.token, "POST", f"/api/{path}", json=body)

    def send_judgment(self, question, signed_grade, **overrides):
        return self.post("answer", **build_judgment_body(self.payload, question, signed_grade) | overrides)

    def get_item_names(self, question):
        items = self.payload["topics"][question["comparison"]]["items"]
        return items[question["left"]], items[question["right"]]

    def complete_survey(self, get_ratio):
        """Judge each pair as `get_ratio(left, right)`, rounded to Saaty's scale, and finish."""
        for question in self.questions:
            signed_grade = to_saaty_signed_grade(get_ratio(*self.get_item_names(question)))
            assert self.send_judgment(question, signed_grade).status_code == 200
        assert self.post("finish").status_code == 200

    def complete_best_worst_survey(self, weights):
        """Pick the best and the worst item of each comparison by `weights`, judge the pairs, and finish."""
        for index, comparison in enumerate(self.payload["topics"]):
            item_weights = [weights[item] for item in comparison["items"]]
            best, worst = (item_weights.index(select(item_weights)) for select in (max, min))
            body = {"fingerprint": self.payload["fingerprint"], "stamp": next(_sequence_numbers)}
            assert self.post("extremes", comparison=index, best=best, worst=worst, **body).status_code == 200
        self.questions = self.get_payload()["questions"]
        self.complete_survey(make_ratio_function(**weights))


def build_judgment_body(payload, question, signed_grade):
    return question | {
        "lead": signed_grade,
        "fingerprint": payload["fingerprint"],
        "stamp": next(_sequence_numbers),
    }


def to_saaty_signed_grade(ratio):
    return min(round(ratio), 9) - 1 if ratio >= 1 else -to_saaty_signed_grade(1 / ratio)


def make_ratio_function(**weights):
    return lambda left, right: weights[left] / weights[right]


def parse_csv(response):
    assert response.status_code == 200, response.text
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))


def extract_text(response):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", response.text)).split())


class RawConnection:
    """A keep-alive HTTP connection. It is much cheaper than httpx, so a load test measures the server."""

    @classmethod
    async def open(cls, server):
        connection = cls()
        connection.reader, connection.writer = await asyncio.open_connection("127.0.0.1", server.port)
        return connection

    async def request(self, token, path, body=None):
        content = b"" if body is None else json.dumps(body).encode()
        self.writer.write(
            f"{'GET' if body is None else 'POST'} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n"
            f"Authorization: Bearer {token}\r\nContent-Length: {len(content)}\r\n\r\n".encode()
            + content
        )
        head = await self.reader.readuntil(b"\r\n\r\n")
        length = int(re.search(rb"content-length: (\d+)", head)[1])
        return int(head.split()[1]), await self.reader.readexactly(length)

    async def join_study(self, link_token):
        """Return a new respondent's token and survey payload."""
        _, body = await self.request(link_token, "/api/join", {"nonce": secrets.token_hex(18)})
        token = json.loads(body)["token"]
        return token, json.loads((await self.request(token, "/api/survey"))[1])

    def close(self):
        self.writer.close()
