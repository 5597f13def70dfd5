"""Each failure names its cause, shows no traceback, and leaves the scene as it was."""

import os
import signal
import subprocess
import sys

import pytest

import headless
from in_blender import snapshot
from support import COMMAND


def refused(bpy, cause, operator=None, **arguments):
    before = snapshot(bpy)
    with pytest.raises(RuntimeError, match=cause) as raised:
        (operator or bpy.ops.kinescore.generate)(**arguments)
    assert "Traceback" not in str(raised.value)
    assert snapshot(bpy) == before


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"text": " "}, "prompt is empty"),
        ({"duration": 601}, "Duration must be .* to 600"),
        ({"seed": -1}, "Seed must be"),
        ({"use_age": True, "age": 120}, "Age must be"),
    ],
)
def test_a_bad_score(bpy, addon, rig, settings, cause):
    for name, value in settings.items():
        setattr(rig.kinescore, name, value)
    refused(bpy, cause)
    assert addon.take_operators.status.job is None


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"txet": "run"}', 'did you mean "text"'),
        ("{", "not valid JSON"),
        ('{"text": "run", "seed": 2147483648}', "seed"),
    ],
)
def test_a_bad_score_file(bpy, rig, tmp_path, content, cause):
    (tmp_path / "a.json").write_text(content)
    refused(bpy, f"a.json.*{cause}", bpy.ops.kinescore.load_score, filepath=str(tmp_path / "a.json"))
    assert rig.kinescore.text.startswith("a person walks")


def test_no_armature_or_the_wrong_one(bpy):
    refused(bpy, "No armature is active")
    bpy.ops.object.armature_add()
    bpy.context.object.kinescore.text = "walk"
    refused(bpy, "no left leg, no right leg, no left arm, no right arm")


def test_nothing_to_restyle(bpy, rig):
    refused(bpy, "no take", bpy.ops.kinescore.restyle)


@pytest.mark.filterwarnings("ignore:.*blend relative")
def test_a_missing_model_or_backend(bpy, rig, preferences, tmp_path):
    preferences.model = str(tmp_path)
    refused(bpy, "no .*model in|annot find the kinescore")
    preferences.command = str(tmp_path / "kinescore")
    refused(bpy, "Cannot start the backend")
    preferences.command = "//kinescore"
    refused(bpy, "relative to the .blend")


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("os.write(2, b'caf\\xe9 closed'); os._exit(3)", "exit code 3: caf. closed"),
        ("os.write(1, b'\\xff' * 99); os.read(0, 9); os.read(0, 9)", "does not answer as Kinescore"),
    ],
)
def test_a_command_that_is_no_backend(bpy, rig, preferences, tmp_path, code, cause):
    (script := tmp_path / "other").write_text(f"#!{sys.executable}\nimport os; {code}")
    script.chmod(0o755)
    preferences.command = str(script)
    refused(bpy, cause)


def frozen_job(bpy, addon):
    """A job that the backend has no chance to finish."""
    process = addon.backend.client().process
    process.send_signal(signal.SIGSTOP)
    return addon.job.Job(bpy.context, "generate"), process


def test_a_killed_backend_is_reported_and_restarted(bpy, addon, rig):
    job, process = frozen_job(bpy, addon)
    process.kill()
    with pytest.raises(addon.errors.UserError, match="backend was killed"):
        job.finish(bpy.context)
    assert not bpy.data.actions
    assert bpy.ops.kinescore.generate() == {"FINISHED"}


def test_a_stuck_backend_times_out(bpy, addon, rig, monkeypatch):
    _, process = frozen_job(bpy, addon)
    monkeypatch.setattr(addon.backend, "PATIENCE", 0.2)
    refused(bpy, "did not answer")
    assert process.poll() is not None


def test_a_cancelled_jobs_answer_never_reaches_the_next(bpy, addon, rig):
    job, process = frozen_job(bpy, addon)
    addon.take_operators.status.job = job
    bpy.ops.kinescore.cancel()
    process.send_signal(signal.SIGCONT)
    rig.kinescore.text = "jump"
    bpy.ops.kinescore.generate()
    assert bpy.data.actions.keys() == ["jump"]


@pytest.mark.parametrize(
    ("meanwhile", "cause"),
    [
        (lambda bpy: bpy.ops.object.delete(), "armature was deleted"),
        (lambda bpy: bpy.ops.object.mode_set(mode="EDIT"), "Edit Mode"),
        (lambda bpy: setattr(bpy.context.scene.render, "fps", 50), "frame rate was changed"),
    ],
)
def test_the_scene_changes_while_the_job_runs(bpy, addon, rig, meanwhile, cause):
    job = addon.job.Job(bpy.context, "generate")
    meanwhile(bpy)
    before = snapshot(bpy)
    with pytest.raises(addon.errors.UserError, match=cause):
        job.finish(bpy.context)
    assert snapshot(bpy) == before


def test_a_rig_that_is_renamed_meanwhile_still_gets_its_take(bpy, addon, rig):
    job = addon.job.Job(bpy.context, "generate")
    rig.name = "Hero"
    bpy.ops.kinescore.add_character()
    job.finish(bpy.context)
    assert [item.name for item in bpy.data.objects if item.animation_data] == ["Hero"]


def test_a_backend_over_ssh(bpy, addon, rig, preferences, tmp_path, monkeypatch):
    """This ssh runs its last argument in a shell, as the real one has the host do."""
    (ssh := tmp_path / "ssh").write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/said\nshift 4\nexec sh -c "$1"\n')
    ssh.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    preferences.host, preferences.command, preferences.model = "-oProxyCommand=x", COMMAND, f"$(touch {tmp_path}/run)"
    refused(bpy, r"no .*model in \$\(touch")
    assert "-- -oProxyCommand=x" in (tmp_path / "said").read_text() and not (tmp_path / "run").exists()
    preferences.model = os.environ.get("KINESCORE_MODEL", "")
    assert bpy.ops.kinescore.generate() == {"FINISHED"}
    assert addon.backend.in_use().endswith("on cpu")


def test_a_bare_path_still_finds_a_backend(addon, monkeypatch, tmp_path):
    (program := tmp_path / "kinescore").touch(0o755)
    monkeypatch.setenv("PATH", "/nowhere")
    monkeypatch.setattr(addon.backend, "_USUAL_PLACES", [tmp_path])
    assert addon.backend._command()[0] in (str(program), sys.executable)


def test_no_console_window_opens_and_torch_stays_out_of_blender(addon, monkeypatch):
    asked = {}

    def popen(command, **settings):
        asked.update(settings)
        raise OSError

    monkeypatch.setattr(subprocess, "CREATE_NO_WINDOW", 8, raising=False)
    monkeypatch.setattr(subprocess, "Popen", popen)
    with pytest.raises(addon.errors.UserError):
        addon.client.Client(["kinescore"], {})
    assert asked["creationflags"] == 8
    ours = [module for name, module in sys.modules.items() if name.startswith(addon.__package__.rpartition(".")[0])]
    imported = {
        getattr(value, "__name__", "").partition(".")[0]
        for m in ours
        for value in vars(m).values()
        if isinstance(value, type(sys))
    }
    assert not imported & {"torch", "onnxruntime", "scipy"}


def test_drawing_the_panel_opens_no_file_and_starts_no_program(bpy, addon, rig):
    bpy.ops.kinescore.load_example(example="Walk and Wave")
    bpy.ops.kinescore.generate()
    bpy.ops.kinescore.edit_map()
    headless.draw_panels(bpy)
    events, watching = [], [True]
    sys.addaudithook(
        lambda event, _: watching and event.startswith(("open", "subprocess", "os.", "socket")) and events.append(event)
    )
    drawn = headless.draw_panels(bpy)
    watching.clear()
    assert drawn > 100 and not events


def test_undo_while_a_job_runs_leaves_no_working_behind(bpy, addon, rig):
    for _ in range(2):
        bpy.ops.ed.undo_push(message="before")
    job = addon.job.Job(bpy.context, "generate")
    addon.status.show("Working…", job)
    bpy.ops.ed.undo()
    addon.status.show(job.finish(bpy.context))
    assert addon.status.status.job is None and bpy.data.objects["Character"].animation_data.action


def test_the_add_on_registers_while_blender_starts_and_its_data_is_closed(bpy, addon, monkeypatch):
    addon.unregister()
    with monkeypatch.context() as starting:
        starting.setattr(bpy, "data", object())
        addon.register()
    assert bpy.ops.kinescore.add_character() == {"FINISHED"}
