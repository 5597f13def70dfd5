"""Skeletons, kinematics, contacts, retargeting and file formats. Metres, Y up; no torch."""
