"""Labelling a small corpus, with a stand-in for the language model's server that can be told to fail."""

import json
import os
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import pairwise

import pytest

from kinescore import KinescoreError, cli
from kinescore.files import write_bytes
from kinescore.labels import annotations
from kinescore.labels.agent import KEY_VARIABLE, PARTS
from kinescore.motion import bvh
from kinescore.motion.rotations import Y, about
from kinescore.motion.skeleton import JOINT

KEY = "secret-key-123"
ANSWER = json.dumps({"right_arm": "Carry a tray.", "head": "unknown", "left_arm": "wave"})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request | {"key": self.headers["Authorization"]})
        reply = self.server.script.pop(0) if self.server.script else ANSWER
        status = reply if isinstance(reply, int) else 200
        good, bad = {"choices": [{"message": {"content": reply}}]}, {"error": f"no: {self.headers['Authorization']}"}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After", "0.01")
        self.end_headers()
        self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(good if status == 200 else bad).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as stub:
        stub.script, stub.requests = [], []
        stub.flags = ["--endpoint", f"http://127.0.0.1:{stub.server_port}/v1", "--llm", "stub", "--jobs", "1"]
        threading.Thread(target=stub.serve_forever, args=(0.01,), daemon=True).start()
        yield stub
        stub.shutdown()


@pytest.fixture
def corpus(walk, tmp_path):
    """Walks with the right forearm held level, for which the measuring labeller has no word."""
    rotations = walk.motion.rotations.copy()
    rotations[:, JOINT["right_elbow"]] = about(Y, 1.7)
    for name in ("a", "b", "day 2/c.take1", ".trash/d"):
        write_bytes(tmp_path / f"{name}.bvh", bvh.encode(replace(walk.motion, rotations=rotations)))
    rows = [{"id": name, "actions": [{"start": 0, "end": 4, "text": f"stroll {name}"}]} for name in "ab"]
    (tmp_path / "annotations.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return tmp_path


def annotate(corpus, *flags):
    return cli.main(["annotate", str(corpus), *flags])


def labels(corpus, name, track):
    rows = json.loads((corpus / f"{name}.labels.json").read_text())["parts"][track]
    return {(row["text"], row["by"]) for row in rows}


def test_bare_capture_gets_three_levels_and_written_labels_win(corpus):
    before = (corpus / "annotations.jsonl").read_bytes()
    assert annotate(corpus) == 0
    written, _, bare = annotations.read(corpus)
    assert (bare.id, bare.captions) == ("day 2/c.take1", ["walk forward"])
    assert [block.text for block in bare.tracks["action"] + bare.tracks["left_leg"]] == ["walk forward", "step"]
    assert written.tracks["action"] == [(0, 4, "stroll a")]
    assert (corpus / "annotations.jsonl").read_bytes() == before


def test_inferred_labels_fill_in_but_never_contradict_a_measurement(corpus, server):
    assert annotate(corpus, *server.flags) == 0
    assert ("carry a tray", "llm") in labels(corpus, "a", "right_arm")
    blocks = annotations.read(corpus)[0].tracks["left_arm"]
    assert sum(block.end - block.start for block in blocks if block.text == "hang down") > 2
    assert all(first.end <= second.start for first, second in pairwise(blocks))
    assert [(request["model"], request["key"]) for request in server.requests] == [("stub", f"Bearer {KEY}")] * 2


def test_the_action_repeated_for_every_part_counts_as_unknown(corpus, server):
    server.script = [json.dumps(dict.fromkeys(PARTS, "stroll"))]
    assert annotate(corpus, *server.flags) == 0
    assert {by for part in PARTS for _, by in labels(corpus, "a", part)} == {"measured"}


def test_overload_is_retried_and_a_bad_reply_is_sent_back(corpus, server):
    server.script = [429, 503, '{"tail": "wag"}', "no idea", f"```json\n{ANSWER}\n```"]
    assert annotate(corpus, *server.flags) == 0
    assert 'unknown key "tail"' in server.requests[3]["messages"][-1]["content"]
    assert ("carry a tray", "llm") in labels(corpus, "a", "right_arm")


def test_one_bad_clip_stops_no_other_and_a_rerun_does_only_that_one(corpus, server, capsys):
    server.script = ['{"head": 5}'] * 3
    (corpus / "broken.bvh").write_text("HIERARCHY")
    assert annotate(corpus, *server.flags) == 1
    said = capsys.readouterr().err
    assert "a.bvh: no valid reply" in said
    assert "broken.bvh: not a BVH file" in said
    (corpus / "broken.bvh").unlink()
    server.requests.clear()
    assert annotate(corpus, *server.flags) == 0
    assert ["stroll a" in request["messages"][-1]["content"] for request in server.requests] == [True]


@pytest.mark.parametrize(("fault", "cause"), [(401, KEY_VARIABLE), (b"<html>", "no chat completion"), (b"{}", "/v1")])
def test_a_failing_endpoint_is_named_and_the_key_is_not(corpus, server, capsys, fault, cause):
    server.script = [json.dumps({"right_arm": f"say {KEY}"}), fault]
    assert annotate(corpus, *server.flags) == 1
    said = capsys.readouterr().err
    assert cause in said
    assert KEY not in said + (corpus / "a.labels.json").read_text()


def test_many_clips_at_once_each_get_their_own_labels_and_stale_ones_are_refused(walk, tmp_path):
    for frames in range(20, 60):
        write_bytes(tmp_path / f"{frames}.bvh", bvh.encode(walk.motion[:frames]))
    assert annotate(tmp_path, "--jobs", "8") == 0
    assert len(annotations.read(tmp_path)) == 40
    walk.save(tmp_path / "33.bvh")
    with pytest.raises(KinescoreError, match=r"33\.bvh has changed"):
        annotations.read(tmp_path)


def test_an_edited_file_is_never_replaced(corpus, server, capsys):
    annotate(corpus)
    path = corpus / "a.labels.json"
    path.write_text(edited := path.read_text().replace("hang down", "dangle"))
    assert annotate(corpus) == 0
    assert annotate(corpus, *server.flags) == 1
    assert "has been edited" in capsys.readouterr().err
    assert path.read_text() == edited


@pytest.mark.skipif("KINESCORE_TEST_ENDPOINT" not in os.environ, reason="needs a real server, such as llama.cpp's")
def test_a_real_server(corpus):
    assert annotate(corpus, "--endpoint", os.environ["KINESCORE_TEST_ENDPOINT"], "--llm", "any") == 0
    assert json.loads((corpus / "a.labels.json").read_text())["llm"] == "any"
