"""The Blender extension's entry point. It imports late, so that tools can read this folder without bpy."""


def register() -> None:
    from . import addon

    addon.register()


def unregister() -> None:
    from . import addon

    addon.unregister()
