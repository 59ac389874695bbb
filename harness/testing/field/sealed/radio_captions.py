"""Caption a long stereo radio broadcast with Whisper, half a minute at a time."""

import io
import sys

import numpy as np
from transformers import WhisperForConditionalGeneration, WhisperProcessor

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
SEGMENTS = max(1, int(22 * SCALE))
RATE, SECONDS = 48_000, 30

processor = WhisperProcessor.from_pretrained("openai/whisper-tiny")
model = WhisperForConditionalGeneration.from_pretrained("openai/whisper-tiny").eval()
rng = np.random.default_rng(0)


class Receiver:
    def __init__(self):
        self.stream = io.BytesIO()
        self.offset = 0

    def feed(self, packet):
        self.stream.seek(0, io.SEEK_END)
        self.stream.write(packet)

    def take(self):
        self.stream.seek(self.offset)
        data = self.stream.read()
        self.offset += len(data)
        return np.frombuffer(data, np.int16).reshape(-1, 6).mean(1, dtype=np.float32) / 32768


receiver = Receiver()
clock = np.arange(RATE, dtype=np.float32) / RATE
for segment in range(SEGMENTS):
    for _ in range(SECONDS):
        tone = 6000 * np.sin(2 * np.pi * rng.uniform(120, 500) * clock)
        receiver.feed(np.repeat(tone.astype(np.int16), 2).tobytes())
    inputs = processor(receiver.take(), sampling_rate=16_000, return_tensors="pt")
    ids = model.generate(inputs.input_features, language="en", task="transcribe", max_new_tokens=6)
    print(segment * SECONDS, processor.batch_decode(ids, skip_special_tokens=True)[0])
