"""Answer short chat conversations with distilgpt2, logging each reply's token alternatives."""

import random
import sys

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

SCALE = float(sys.argv[1]) if len(sys.argv) > 1 else 1
NAME = "distilbert/distilgpt2"
QUESTIONS = ["Where is my parcel?", "Can I get a refund?", "When do you open?", "Is it in stock?"]


def alternatives(logits):
    values, ids = logits[0].log_softmax(0).topk(100)
    tokens = tokenizer.convert_ids_to_tokens(ids.tolist())
    return [{"token": token, "logprob": value} for token, value in zip(tokens, values.tolist())]


random.seed(0)
torch.manual_seed(0)
tokenizer = AutoTokenizer.from_pretrained(NAME)
model = AutoModelForCausalLM.from_pretrained(NAME).eval()
conversations = {}

for session in range(max(1, round(21 * SCALE))):
    print(f"session {session}")
    log = conversations.setdefault(session, [])
    transcript = ""
    for question in random.sample(QUESTIONS, 2):
        transcript += f"Customer: {question}\nAgent:"
        inputs = tokenizer(transcript, return_tensors="pt")
        output = model.generate(
            **inputs,
            min_new_tokens=12,
            max_new_tokens=12,
            do_sample=True,
            output_logits=True,
            return_dict_in_generate=True,
            pad_token_id=tokenizer.eos_token_id,
        )
        reply = tokenizer.decode(output.sequences[0, inputs.input_ids.shape[1] :])
        transcript += reply + "\n"
        steps = [alternatives(logits) for logits in output.logits]
        log.append({"question": question, "reply": reply, "top_logprobs": steps})

print(f"{sum(map(len, conversations.values()))} replies in {len(conversations)} conversations")
