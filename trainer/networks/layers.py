"""The one kind of layer that the engine runs, and the loop that trains stacks of it."""

import random
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import torch
from torch import Tensor, nn

# Without hardware for it, it is ten times slower than float32.
HAS_BFLOAT16 = bool(torch.cpu._is_avx512_bf16_supported())


class Layer(nn.Module):
    """A convolution, batch norm, perhaps its own input added, and a ReLU. Only 3x3 kernels are padded."""

    def __init__(self, inputs: int, outputs: int, kernel: int | tuple[int, int] = 3, stride: int = 1) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding=int(kernel == 3), bias=False)
        self.norm = nn.BatchNorm2d(outputs)
        self.adds_input = kernel == 3 and stride == 1 and inputs == outputs

    def forward(self, values: Tensor) -> Tensor:
        weight = self.convolution.weight
        if values.shape[2:] == weight.shape[2:]:
            # The same sums, several times as fast.
            result = nn.functional.linear(values.flatten(1), weight.flatten(1))[..., None, None]
        else:
            result = self.convolution(values)
        result = self.norm(result)
        return torch.relu_(result + values if self.adds_input else result)


def from_bytes(pixels: Tensor) -> Tensor:
    """A batch of pictures as a network's input."""
    return ((pixels[:, None].float() - 128) / 40).contiguous(memory_format=torch.channels_last)


def fast_arithmetic() -> Any:
    return torch.autocast("cpu", torch.bfloat16, enabled=HAS_BFLOAT16)


def use_one_thread() -> None:
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    torch.manual_seed(1)
    random.seed(1)


def train(network: nn.Module, losses_of: Callable[[float], dict[str, Tensor]], report: Callable[[], str],
          checkpoint: Path, steps: int, rate: float, weight_decay: float) -> None:
    """Lowers the sum of losses_of(progress). It takes up where `checkpoint` left off."""
    matrices, others = ([p for p in network.parameters() if (p.ndim > 1) == wanted] for wanted in (True, False))
    optimiser = torch.optim.AdamW([{"params": matrices, "weight_decay": weight_decay}, {"params": others}],
                                  betas=(0.9, 0.99), weight_decay=0, fused=True)
    first = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        first = saved["step"]
        random.seed(first)
    started = time.monotonic()
    recent: dict[str, float] = {}
    network.train()
    for step in range(first + 1, steps + 1):
        for group in optimiser.param_groups:
            group["lr"] = rate * min(step / 200, 1, 1.25 * (1 - step / steps) + 0.002)
        losses = losses_of(step / steps)
        optimiser.zero_grad()
        torch.stack(list(losses.values())).sum().backward()
        optimiser.step()
        for name, loss in losses.items():
            recent[name] = 0.99 * recent.get(name, loss.item()) + 0.01 * loss.item()
        if step % 1000 == 0 or step == steps:
            unfinished = checkpoint.with_suffix(".part")
            torch.save({"network": network.state_dict(), "optimiser": optimiser.state_dict(), "step": step}, unfinished)
            unfinished.replace(checkpoint)
            network.eval()
            print(f"{step}/{steps}, {time.monotonic() - started:.0f} s:",
                  *(f"{name} {loss:.3f}" for name, loss in recent.items()), report(), flush=True)
            network.train()
    network.eval()
