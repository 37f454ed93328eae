"""Finding and fetching models, against a mock hub on loopback."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from pathlib import Path

import pytest

from engine.errors import InputError
from engine.models.local import downloads, hub, require

needs_extra = pytest.mark.skipif(not find_spec("torch"), reason="needs the extra `local`")

COMMIT = "a" * 40
NEEDED = ["config.json", "model.safetensors", "tokenizer.json"]
REPOSITORIES = {
    "acme/small": [*NEEDED, "modeling.py", "pytorch_model.bin", "onnx/config.json"],
    "acme/pickled": ["config.json", "tokenizer.json", "pytorch_model.bin"],
}


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        repository = next((name for name in REPOSITORIES if name in self.path), None)
        files = REPOSITORIES.get(repository, [])
        etag = hashlib.sha1(self.path.encode()).hexdigest()
        if "/tree/" in self.path:
            body = [{"type": "file", "path": name, "size": 2, "oid": name} for name in files]
        elif self.path.startswith("/api/"):
            body = {"id": repository, "sha": COMMIT, "siblings": [{"rfilename": f} for f in files]}
        else:
            body = {}
        content = json.dumps(body).encode()
        self.send_response(200 if repository else 404)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", etag)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as running:
        running.paths = []
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield running
        running.shutdown()


@pytest.fixture
def python(server, tmp_path):
    """A new process, because the hub's client reads its settings when it is imported."""
    settings = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    settings |= {
        "HF_HOME": str(tmp_path),
        "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
    }

    def run(code):
        command = [sys.executable, "-c", f"from engine.models.local import *\n{code}"]
        root = Path(__file__).parents[2]
        return subprocess.run(command, env=settings, cwd=root, capture_output=True, text=True)

    return run


@needs_extra
def test_only_the_needed_files_are_fetched_and_only_once(python, server, tmp_path):
    first = python("print(downloads(['acme/small', 'overlap'] * 2)); download('acme/small')")
    assert first.stdout == "[('acme/small', None)]\n", first.stderr
    assert sorted(file.name for file in tmp_path.glob("hub/*/snapshots/*/*")) == NEEDED
    server.paths.clear()
    second = python("print(downloads(['acme/small'])); download('acme/small')")
    assert (second.stdout, second.stderr, server.paths) == ("[]\n", "", [])


@needs_extra
@pytest.mark.parametrize(
    ("model", "mend"), [("acme/absent", "Check its name"), ("acme/pickled", "safetensors")]
)
def test_a_model_that_cannot_be_had_says_why(python, model, mend):
    error = python(f"download('{model}')").stderr.splitlines()[-1]
    assert f"TiebreakError: local/{model}" in error
    assert mend in error


@needs_extra
def test_planning_needs_neither_torch_nor_the_network(python, server):
    done = python(
        "import sys\n"
        "print(downloads(['HuggingFaceTB/SmolLM2-135M-Instruct'])[0][1])\n"
        "print({'torch', 'transformers'} & set(sys.modules))"
    )
    assert (done.stdout, server.paths) == ("272\nset()\n", [])


def test_without_the_extra_only_overlap_is_allowed(monkeypatch):
    monkeypatch.setattr(hub, "find_spec", lambda name: None)
    assert downloads(["overlap"]) == []
    with pytest.raises(InputError, match=r'acme/small.*pip install "\.\[local\]"'):
        require(["overlap", "acme/small"])


def test_a_folder_needs_every_shard(tmp_path):
    shards = {"a": "model-1-of-2.safetensors", "b": "model-2-of-2.safetensors"}
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    for name in ("config.json", "tokenizer.json", shards["a"]):
        (tmp_path / name).touch()
    with pytest.raises(InputError, match="save_pretrained"):
        downloads([str(tmp_path)])
    (tmp_path / shards["b"]).touch()
    assert downloads([str(tmp_path)]) == []


@needs_extra
@pytest.mark.parametrize("model", ["./no/such/folder", "two words", "x" * 5000])
def test_a_name_that_is_no_folder_and_no_id(model):
    with pytest.raises(InputError, match="neither a folder nor"):
        downloads([model])
