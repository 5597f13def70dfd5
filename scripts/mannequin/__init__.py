"""The steps of bake_mannequin.py.

Points are in Blender's axes, which anny shares: Z up, facing -Y, left towards +X. Whatever its age, a body is
worked on with its shoulders as high as the standard skeleton's, so sizes in metres mean the same on all of them.
"""
