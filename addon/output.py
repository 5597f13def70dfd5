"""Getting a take out of Blender: a preview film, and exports through Blender's own exporters."""

import math
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty, StringProperty
from mathutils import Matrix

from . import actions, armature, describing, stage, stand_in
from .errors import UserError, reported, reported_click
from .file_operators import Saving
from .panel import Section
from .status import show

_FORMATS = {".fbx": "FBX", ".glb": "glTF", ".bvh": "BVH"}
operators: Any = bpy.ops


def _frames(scene: Any, rig: Any) -> tuple[int, int]:
    """The current Action's, or with none but in the NLA, the scene's."""
    if action := actions.current(rig):
        return round(action.frame_range[0]), round(action.frame_range[1])
    if not rig.animation_data or not rig.animation_data.nla_tracks:
        raise UserError(f"{rig.name} has no animation: generate a take first")
    return scene.frame_start, scene.frame_end


class Preview(bpy.types.Operator):
    """Render the take as a film, on a floor, with a light and a camera that follows. Your scene is left as it is"""

    bl_idname, bl_label = "kinescore.preview", "Render Preview"
    height: IntProperty(name="Height", description="Of the film, in pixels", default=540, min=16, max=4320)

    def _staged(self, context: Any) -> tuple[Any, Path, list[Any]]:
        describing.check(rig := armature.required(context))
        if not (meshes := armature.dressed(rig)):
            raise UserError(f"{rig.name} has no mesh to render")
        frames, _ = _frames(context.scene, rig), describing.bone_map(rig)
        folder = Path(bpy.data.filepath).parent if bpy.data.filepath else Path(tempfile.gettempdir())
        paths = (folder / f"{bpy.path.clean_name(rig.name)}-preview-{number}.mp4" for number in count(1))
        path, scene = next(path for path in paths if not path.exists()), bpy.data.scenes.new("Preview")
        render: Any = scene.render
        for each in (rig, *meshes):
            scene.collection.objects.link(each)
        scene.frame_start, scene.frame_end = frames
        render.fps, render.fps_base = context.scene.render.fps, context.scene.render.fps_base
        made = stage.dress(scene, (self.height * 2 // 3 * 2, self.height // 2 * 2))
        made.append(stage.follow(scene, [rig], (2.6, -3.8, 0.8)))
        size = scene.camera.data.clip_start * 10  # type: ignore[union-attr]
        made[0].location, made[0].scale = (*rig.matrix_world.translation.xy, stage.floor(scene, rig)), [size] * 3
        if hasattr(render.image_settings, "media_type"):  # from Blender 5
            render.image_settings.media_type = "VIDEO"
        render.image_settings.file_format, render.filepath = "FFMPEG", str(path)
        render.ffmpeg.format, render.ffmpeg.codec = "MPEG4", "H264"
        return scene, path, [scene, *made]

    @reported
    def execute(self, context: Any) -> set[Any]:
        scene, path, made = self._staged(context)
        try:
            operators.render.render(animation=True, scene=scene.name)
        finally:
            bpy.data.batch_remove(made)
            context.scene.frame_set(context.scene.frame_current)
        show(f"Saved {path}")
        return {"FINISHED"}

    @reported_click
    def invoke(self, context: Any, event: Any) -> set[Any]:
        scene, path, made = self._staged(context)
        uids = {each.session_uid for each in made}
        view, dirty = context.preferences.view, context.preferences.is_dirty
        usual, view.render_display_type = view.render_display_type, "NONE"  # its window would be left empty
        operators.render.render("INVOKE_DEFAULT", animation=True, scene=scene.name)
        view.render_display_type, context.preferences.is_dirty = usual, dirty

        stopped: list[object] = []
        bpy.app.handlers.render_cancel.append(on_cancel := lambda *_: stopped.append(True))

        def tidy() -> float | None:
            if bpy.app.is_job_running("RENDER"):
                own = next((each for each in bpy.data.scenes if each.session_uid in uids), None)
                show(f"Rendering frame {own.frame_current} of {own.frame_end}. Esc stops it." if own else "")
                return 0.3
            bpy.app.handlers.render_cancel.remove(on_cancel)
            bpy.data.batch_remove([each for each in bpy.data.user_map() if each.session_uid in uids])
            if stopped:
                path.unlink(missing_ok=True)
            show(f"Saved {path}" if path.exists() else "The preview was stopped.")
            if path.exists():
                with suppress(RuntimeError):  # there may be no player
                    operators.wm.path_open(filepath=str(path))
            return None

        bpy.app.timers.register(tidy, first_interval=0.5)
        return {"FINISHED"}


@contextmanager
def _exported(scene: Any, rig: Any, suffix: str) -> Iterator[Any]:
    """The armature to export, selected with its meshes alone, while the scene's range is that of its take."""
    with ExitStack() as stack:
        for name in ("frame_start", "frame_end"):
            stack.callback(setattr, scene, name, getattr(scene, name))
        scene.frame_end, scene.frame_start = _frames(scene, rig)[::-1]
        if suffix == ".bvh" or "rig_id" in rig.data:
            space = Matrix.Rotation(-math.pi / 2 * (suffix == ".bvh"), 4, "X")
            rig = stack.enter_context(stand_in.of(scene, rig, space, dressed=suffix != ".bvh"))
        stack.enter_context(armature.alone(rig))
        for mesh in (mesh for mesh in armature.dressed(rig) if mesh.visible_get()):
            mesh.select_set(True)
        yield rig


class Export(Saving, bpy.types.Operator):
    """Export the character with its current take, and no other"""

    bl_idname, bl_label = "kinescore.export", "Export"
    filter_glob: StringProperty(default="*.fbx;*.glb;*.bvh", options={"HIDDEN"})
    format: EnumProperty(
        name="Format",
        description="Of the file, if its name does not say",
        items=[(name, name, f"A {suffix} file") for suffix, name in _FORMATS.items()],
        options={"HIDDEN"},
    )

    @property
    def suffix(self) -> str:  # type: ignore[override]
        own = self.path.suffix.lower()
        return own if own in _FORMATS else next(suffix for suffix, name in _FORMATS.items() if name == self.format)

    def invoke(self, context: Any, event: Any) -> set[Any]:
        self.filepath = ""
        return super().invoke(context, event)

    def save(self, context: Any, rig: Any, path: Path) -> None:
        describing.check(rig)
        if not rig.visible_get():
            raise UserError(f"{rig.name} is hidden; show it to export it")
        try:
            with _exported(context.scene, rig, self.suffix) as exported:
                _EXPORTERS[self.suffix](str(path), exported)
        except (AttributeError, RuntimeError) as error:
            cause = str(error).strip().splitlines()[-1] if isinstance(error, RuntimeError) else "enable its add-on"
            raise UserError(f"Blender's {_FORMATS[self.suffix]} exporter could not write {path}: {cause}") from None


def _fbx(path: str, rig: Any) -> None:
    operators.export_scene.fbx(
        filepath=path,
        use_selection=True,
        add_leaf_bones=False,
        bake_anim_use_all_actions=False,
        bake_anim_use_nla_strips=False,
        bake_anim_simplify_factor=0,
    )


def _gltf(path: str, rig: Any) -> None:
    operators.export_scene.gltf(
        filepath=path,
        use_selection=True,
        export_animation_mode="SCENE",
        export_anim_scene_split_object=False,
        export_anim_slide_to_zero=True,
    )


def _bvh(path: str, rig: Any) -> None:
    scene: Any = bpy.context.scene
    moves = actions.sample(rig, actions.current(rig), range(scene.frame_start, scene.frame_end + 1))[..., :3]
    shifts = moves[:, [bool(bone.parent) for bone in rig.data.bones]].ravel()
    operators.export_anim.bvh(
        filepath=path,
        root_transform_only=bool(abs(shifts).max(initial=0) < 1e-5),
        frame_start=scene.frame_start,
        frame_end=scene.frame_end,
    )


_EXPORTERS = {".fbx": _fbx, ".glb": _gltf, ".bvh": _bvh}


class KINESCORE_PT_output(Section):
    bl_label, bl_options = "Preview and Export", {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        self.layout.enabled = not bpy.app.is_job_running("RENDER")
        self.layout.operator("kinescore.preview", icon="RENDER_ANIMATION")
        row = self.layout.row(align=True)
        for name in _FORMATS.values():
            row.operator("kinescore.export", text=name, icon="EXPORT").format = name


CLASSES = (Preview, Export, KINESCORE_PT_output)
