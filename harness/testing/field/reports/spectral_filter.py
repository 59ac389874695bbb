"""Filter batches of audio, looking up a tuned kernel and falling back to a default one.
https://github.com/apache/tvm-ffi/pull/327"""

import gc
import sys

import torch

FIXED = "fixed" in sys.argv[1:]
STEPS = 120
TUNED = {256: "short", 512: "medium"}


def tuned_kernel(length):
    if length in TUNED:
        return TUNED[length]
    error = LookupError(f"nothing tuned for length {length}")
    try:
        raise error
    finally:
        if FIXED:
            del error


def apply_filter(audio, basis):
    spectrum = audio @ basis
    try:
        passes = len(tuned_kernel(audio.shape[1]))
    except LookupError:
        passes = 4
    for _ in range(passes):
        spectrum.copy_(torch.tanh(spectrum @ basis))
    return spectrum.square().mean().item()


def main():
    basis = torch.randn(1024, 1024) / 32
    audio = torch.empty(384, 1024)
    gc.collect()
    for step in range(STEPS):
        apply_filter(audio.normal_(), basis)
        print(f"step {step}", flush=True)


main()
