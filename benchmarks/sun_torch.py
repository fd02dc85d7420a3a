"""The gait paper's network in PyTorch, as the peer of `benchmarks.gait_speed`. It imports no JAX."""

import time

import numpy as np
import torch
from torch import nn


def sun_network(channels: int) -> nn.Module:
    layers = [nn.ConstantPad1d((1, 2), 0), nn.Conv1d(channels, 200, 5, 2), nn.MaxPool1d(2, 3), nn.ReLU()]
    for inputs in (200, 400, 400):
        pool = nn.MaxPool1d(2, 2, ceil_mode=True)
        layers += [nn.ConstantPad1d((0, 1), 0), nn.Conv1d(inputs, 400, 2), pool, nn.ReLU()]
    head = [nn.Flatten(), nn.Dropout(0.05), nn.Linear(1200, 400), nn.ReLU(), nn.Linear(400, 2)]
    return nn.Sequential(*layers, *head)


def training_seconds(
    windows: np.ndarray,
    labels: np.ndarray,
    steps: int,
    threads: int,
    compiled: bool,
    device: str,
    start_line,
    autocast: bool,
) -> float:
    """The time of `steps` steps of 25 windows, after a warm-up and once all processes have reached `start_line`."""
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # as XLA does; Adam's tiny moments would slow PyTorch down otherwise
    inputs = torch.tensor(windows, device=device).transpose(1, 2).contiguous()
    targets = torch.tensor(labels, device=device).long()
    network = sun_network(inputs.shape[1]).to(device)
    optimizer = torch.optim.Adam(network.parameters(), fused=True)
    forward = torch.compile(network) if compiled else network

    def train(count: int) -> None:
        for batch in torch.randint(len(inputs), (count, 25), device=device):
            optimizer.zero_grad()
            with torch.autocast(device, torch.bfloat16, autocast):
                loss = nn.functional.cross_entropy(forward(inputs[batch]), targets[batch])
            loss.backward()
            optimizer.step()
        loss.item()  # waits for a GPU

    train(10)
    start_line.wait()
    started = time.perf_counter()
    train(steps)
    return time.perf_counter() - started
