"""Transcribe a queue of audio clips with whisper-tiny and write the transcripts to a CSV file."""

import csv
import sys
import tempfile

import numpy as np
from transformers import WhisperForConditionalGeneration, WhisperProcessor

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
NAME = "openai/whisper-tiny"
RATE = 16_000
rng = np.random.default_rng(0)


def next_clip():
    t = np.arange(int(rng.uniform(2, 20) * RATE)) / RATE
    voice = np.sin(2 * np.pi * rng.uniform(100, 300) * t) * np.sin(2 * np.pi * 3 * t)
    return (0.3 * voice + rng.normal(0, 0.02, len(t))).astype(np.float32)


processor = WhisperProcessor.from_pretrained(NAME)
model = WhisperForConditionalGeneration.from_pretrained(NAME).eval()

with tempfile.TemporaryFile("w", newline="", encoding="utf-8") as out:
    writer = csv.writer(out)
    for number in range(max(1, round(21 * SCALE))):
        audio = next_clip()
        print(f"clip {number}: {len(audio) / RATE:.1f} s")
        inputs = processor(
            audio, sampling_rate=RATE, return_tensors="pt", return_attention_mask=True
        )
        tokens = model.generate(**inputs, language="en", task="transcribe", max_new_tokens=12)
        writer.writerow([number, processor.batch_decode(tokens, skip_special_tokens=True)[0]])
