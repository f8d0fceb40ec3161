"""Training term vectors so that a query points at its document, and away from the others."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from trialsieve.search.segment import Rows
from trialsieve.search.terms import Floats

_SCALE = 10.0
_LEARNING_RATE = 0.3
_MEMORY = 0.99


class Example(NamedTuple):
    query: Rows
    document: Rows
    group: int
    """Examples of one group are about the same thing, so they are not each other's negatives."""


def train(start: Floats, batches: Iterable[Sequence[Example]], steps: int) -> Floats:
    """RMSprop with one step size for each term, touching only the terms of the batch."""
    vectors = torch.from_numpy(start)
    energy = torch.zeros(len(vectors), 1)
    for step, batch in enumerate(batches, 1):
        queries, documents, groups = zip(*batch, strict=True)
        bags = (*queries, *documents)
        used, places = torch.from_numpy(np.concatenate(bags)).unique(return_inverse=True)
        offsets = torch.tensor([0, *map(len, bags[:-1])]).cumsum(0)
        rows = vectors[used].requires_grad_()
        encoded = functional.normalize(functional.embedding_bag(places, rows, offsets, mode="sum"))

        labels = torch.tensor(groups)
        related = (labels[:, None] == labels).fill_diagonal_(False)
        logits = (_SCALE * encoded[: len(batch)]) @ encoded[len(batch) :].T
        loss = functional.cross_entropy(logits.masked_fill(related, -100), torch.arange(len(batch)))
        (gradient,) = torch.autograd.grad(loss, rows)

        energy *= _MEMORY
        energy[used] += (1 - _MEMORY) * gradient.square().mean(1, keepdim=True)
        rate = _LEARNING_RATE * min(1, 2 * (1 - step / steps) + 0.02)
        vectors[used] -= rate * gradient / ((energy[used] / (1 - _MEMORY**step)).sqrt() + 1e-9)
    return vectors.numpy()
