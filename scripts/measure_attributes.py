"""Generated walks against the gait norms, and whether age and gender can be told from generated motion."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.signal import find_peaks

import people
from classifier import Labelled, accuracy
from kinescore import Kinescore, Take
from kinescore.body import norms
from kinescore.motion import features
from kinescore.motion.features import FPS
from kinescore.motion.kinematics import Motion
from kinescore.motion.rotations import norm, swing
from kinescore.motion.skeleton import ANKLES, HIPS, KNEES, STANDARD, Array
from kinescore.training import corpus
from kinescore.training.corpus import Clip
from kinescore.training.warp import warp

WALKS = ("a person walks forward", "walk", "someone is walking straight ahead")
ACTIONS = ("walk forward", "jog", "stand still", "sit down", "wave", "jump", "turn around", "pick something up")
WINDOW = 2 * FPS


def gait(motion: Motion) -> tuple[float, float, float, float]:
    """Speed, steps a minute, stride and the knee's range, over the whole strides of a walk."""
    points = motion.positions
    lead = np.einsum("ti,ti->t", points[:, ANKLES[0]] - points[:, ANKLES[1]], motion.world[:, 0, :, 2])
    first, *_, last = strides = find_peaks(lead, prominence=0.2 * motion.skeleton.leg)[0]
    seconds, metres = (last - first) / motion.fps, norm(np.diff(motion.root[strides][:, ::2], axis=0)).sum()
    knee = norm(swing(points[:, KNEES] - points[:, HIPS], points[:, ANKLES] - points[:, KNEES]))[first:last]
    count = len(strides) - 1
    return metres / seconds, 120 * count / seconds, metres / count, np.degrees(np.ptp(knee, axis=0).mean())


def gait_table(model: Kinescore) -> None:
    def median(attributes: dict[str, float]) -> Array:
        takes = (model.generate(text, duration=8, seed=s, attributes=attributes) for text in WALKS for s in range(8))
        return np.median([gait(take.motion) for take in takes], 0)

    print("No attributes: {:.2f} m/s, cadence {:.1f}, stride {:.3f} m, knee range {:.0f} degrees".format(*median({})))
    print("| Age | Gender | Speed, m/s | Steps a minute (norm) | Stride, m (norm) | Knee range |")
    for age in (7, 12, 30, 60, 75, 87):
        for gender, name in enumerate(("female", "male")):
            speed, cadence, stride, knee = median({"age": age, "gender": gender})
            steps = f"{cadence:.0f} ({norms.CADENCE(age, gender):.0f}) | {stride:.2f} ({norms.STRIDE(age, gender):.2f})"
            print(f"| {age} | {name} | {speed:.2f} | {steps} | {knee:.0f}° |", flush=True)


def on_one_body(take: Take) -> Array:
    return features.from_motion(take.motion.on(STANDARD).resampled(FPS))


def generated_walks(model: Kinescore, texts: tuple[str, ...], seeds: range) -> Labelled:
    random, rows = np.random.default_rng(seeds.start), []
    for seed in seeds:
        attributes = people.someone(seed % 3, random).attributes
        known = {"age": attributes.age, "gender": attributes.gender}
        rows.append((on_one_body(model.generate(random.choice(texts), seed=seed, attributes=known)), seed % 3))
    return rows


def warped_walks(clips: list[Clip]) -> Labelled:
    """Captured walks, made young and old by the same rules that taught the codec."""
    random, rows = np.random.default_rng(0), []
    for clip in clips:
        for start, end, text in clip.labels.tracks["action"]:
            frames = clip.versions[0, max(int(start * FPS) - clip.start, 0) : max(int(end * FPS) - clip.start, 0)]
            if text == "walk forward" and len(frames) > 1.2 * WINDOW and frames[:, 2].mean() * FPS > 0.85:
                for group in (0, 1, 2) * 3:
                    person = people.someone(group, random)
                    motion = replace(warp(features.to_motion(frames), person.manner), fps=FPS * person.tempo)
                    rows.append((features.from_motion(motion.resampled(FPS)), group))
    return rows


def classifiers(model: Kinescore, splits: dict[str, list[Clip]]) -> None:
    test = generated_walks(model, WALKS[:1], range(90))
    print(f"Age group, trained on warped capture: {accuracy(warped_walks(splits['train']), test, WINDOW):.0f}%")
    others = generated_walks(model, WALKS[1:], range(900, 1080))
    print(f"Age group, trained on other generated walks: {accuracy(others, test, WINDOW):.0f}%")
    real = people.with_gender(splits, lambda clip: clip.versions[0])
    made = [
        (on_one_body(model.generate(text, seed=seed, attributes={"gender": gender})), gender)
        for text in ACTIONS
        for seed in range(6)
        for gender in (0, 1)
    ]
    print(f"Gender, on capture of new performers: {people.gender_by_performer(real, WINDOW):.0f}%")
    print(f"Gender, on generated motion: {accuracy([row[:2] for row in real], made, WINDOW):.0f}%")


def sameness(model: Kinescore) -> None:
    """How often a child's take is nearest to the elder's take of its own seed, among eight seeds."""

    def poses(text: str, seed: int, age: int) -> Array:
        frames = on_one_body(model.generate(text, seed=seed, attributes={"age": age}))
        return np.percentile(frames[:, features.HEIGHT :], (10, 50, 90), axis=0).ravel()

    hits = []
    for text in ACTIONS:
        young, old = (np.array([poses(text, seed, age) for seed in range(8)]) for age in (7, 87))
        hits += list(norm((young - young.mean(0))[:, None] - (old - old.mean(0))).argmin(1) == np.arange(8))
    print(f"Takes at 7 matched to their own seed at 87: {100 * np.mean(hits):.0f}%")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, nargs="?", help="needed for the classifiers")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--work", type=Path, default=Path("runs/model/work"), help="for the corpus's cache")
    options = parser.parse_args()
    model = Kinescore(options.model)
    gait_table(model)
    sameness(model)
    if options.corpus:
        classifiers(model, corpus.load(options.corpus, options.work)[0])


if __name__ == "__main__":
    main()
