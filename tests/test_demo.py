import sys


def test_without_the_extra_the_demo_says_how_to_get_it(space, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    message = space.error("demo")
    assert 'pip install ".[local]"' in message
    assert "--recorded" in message
    assert not (space.path / "demo-jobs").exists()


def test_the_recording_opens_with_real_splits_and_says_what_it_is(space):
    printed = space.command("demo", "--recorded").stdout
    assert printed == space.command("demo", "--recorded").stdout
    assert "Screening only" in printed
    for job in ("recorded-starter-chat", "recorded-starter-research"):
        assert job in printed
        assert any("split" in item["flags"] for item in space.json("items", job, "--flagged"))


def test_the_reviewer_asks_for_a_terminal(space):
    assert "needs a terminal" in space.error("review")
