"""A model as the functions that the pipeline calls. torch runs them as they are, and they are what is exported."""

from functools import cached_property
from pathlib import Path

import torch
from torch import Tensor

from kinescore.errors import KinescoreError
from kinescore.files import digest
from kinescore.nets import phase, store
from kinescore.nets.codec import Codec
from kinescore.nets.controlnet import ControlNet
from kinescore.nets.modelfile import SHIPPED_MODEL
from kinescore.nets.phase import PhaseExtractor
from kinescore.nets.runtime import About


class Model:
    """See Codec, Generator, PhaseExtractor and ControlNet for the shapes."""

    def __init__(self, folder: Path, device: torch.device) -> None:
        self.folder, self.device = folder, device
        self.codec, _ = store.load(Codec, folder / store.CODEC, device)
        self.generator, recipe = store.load_generator(folder / store.GENERATOR, device)
        check, books = (tensor.cpu().numpy() for tensor in (self.generator.text_check, self.codec.quantiser.books))
        self.about = About(recipe, digest(folder / store.GENERATOR), check, books, (folder / store.CONTROLNET).exists())
        self.encode, self.decode, self.condition = self.codec.encode, self.codec.decode, self.generator.condition

    @cached_property
    def extractor(self) -> PhaseExtractor:
        """It depends on no other network, so the shipped one serves a model that has none."""
        folder = self.folder if (self.folder / store.PHASE).exists() else SHIPPED_MODEL
        return store.load(PhaseExtractor, folder / store.PHASE, self.device)[0]

    @cached_property
    def control(self) -> ControlNet:
        net, notes = store.load(ControlNet, self.folder / store.CONTROLNET, self.device)
        if notes.get("learnt_on") != store.learnt_on(self.folder):
            raise KinescoreError(f"the ControlNet in {self.folder} was trained on other networks than those beside it")
        return net

    def phase(self, frames: Tensor) -> Tensor:
        return self.extractor(phase.angles(frames))

    def predict(
        self, latents: Tensor, time: Tensor, condition: Tensor, visible: Tensor, adapter: Tensor | None = None
    ) -> Tensor:
        return self.generator.predict(latents, time, condition, visible, adapter=adapter)

    def encode_phase(self, phases: Tensor, given: Tensor) -> Tensor:
        return self.control.encode(phases, given)

    def steer(
        self, latents: Tensor, time: Tensor, both: Tensor, visible: Tensor, adapter: Tensor | None = None
    ) -> Tensor:
        return self.control.predict(self.generator, latents, time, both, visible, adapter)
