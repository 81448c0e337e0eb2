"""Turns a trained network into the engine's integer layers."""

from dataclasses import dataclass

import torch
from layers import Layer, from_bytes
from torch import Tensor, nn
from torch.nn import functional

LARGEST_WEIGHT = 64
CHANNEL_BLOCK = 16


@dataclass
class IntegerLayer:
    """bundle.proto's Layer. All but `scales` are whole numbers, held as doubles."""

    weights: Tensor
    biases: Tensor
    scales: Tensor
    shortcut_weights: Tensor | None
    stride: int
    padding: int

    def sums(self, values: Tensor) -> Tensor:
        sums = functional.conv2d(values, self.weights, self.biases, self.stride, self.padding)
        return sums if self.shortcut_weights is None else sums + values * self.shortcut_weights[:, None, None]

    def __call__(self, values: Tensor) -> Tensor:
        return self.sums(values).float() * self.scales[:, None, None]


def to_bytes(results: Tensor) -> Tensor:
    return results.round().clamp(0, 255).double()


def _integer_layer(weights: Tensor, values: Tensor, wanted: Tensor, shortcut: Tensor | None, stride: int,
                   padding: int) -> IntegerLayer:
    """A layer that turns `values` into `wanted`, given its real weights for them."""
    scales = (weights.abs().amax(dim=(1, 2, 3)) / LARGEST_WEIGHT).clamp(min=1e-6)
    layer = IntegerLayer((weights / scales[:, None, None, None]).round().double(), torch.zeros(len(scales)).double(),
                         scales, None if shortcut is None else (shortcut / scales).round().double(), stride, padding)
    # Taken from the results, so that the biases also make up for the rounding before them.
    layer.biases = (wanted / scales[:, None, None] - layer.sums(values)).mean(dim=(0, 2, 3)).round()
    return layer


@torch.no_grad()
def quantise(layers: nn.Sequential, head: Tensor, head_biases: Tensor, pixels: Tensor) -> list[IntegerLayer]:
    """`pixels` are examples, which set each layer's range. `head` is a row of weights for each output."""
    real, values = from_bytes(pixels), pixels[:, None].double()
    # What one step of the present bytes is worth.
    step = float(from_bytes(torch.tensor([[[129]]])))
    result = []
    for layer in layers:
        assert isinstance(layer, Layer) and layer.norm.running_var is not None
        before_relu = layer.norm(layer.convolution(real)) + (real if layer.adds_input else 0)
        real = before_relu.relu()
        active = real[real > 0]
        next_step = float(active.topk(len(active) // 50_000 + 1).values[-1]) / 255
        gains = layer.norm.weight / (layer.norm.running_var + layer.norm.eps).sqrt()
        result.append(_integer_layer(
            layer.convolution.weight * gains[:, None, None, None] * step / next_step, values, before_relu / next_step,
            torch.tensor(step / next_step) if layer.adds_input else None, layer.convolution.stride[0],
            int(layer.convolution.padding[0])))
        values, step = to_bytes(result[-1](values)), next_step
    spare = -len(head) % CHANNEL_BLOCK
    weights = functional.pad(head, (0, 0, 0, spare))[..., None, None]
    wanted = functional.conv2d(real, weights, functional.pad(head_biases, (0, spare)))
    return [*result, _integer_layer(weights * step, values, wanted, None, 1, 0)]
