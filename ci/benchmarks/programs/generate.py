"""Continue story openings with a pretrained DistilGPT-2."""

import sys

import transformers  # type: ignore[import-not-found]

NAME = "distilbert/distilgpt2"
PROMPTS = ["Once upon a time", "The ship left the harbour at dawn, and", "Nobody in town knew why"]

scale = float(sys.argv[1]) if len(sys.argv) > 1 else 1.0
transformers.set_seed(0)
tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)
model = transformers.AutoModelForCausalLM.from_pretrained(NAME).eval()
for story in range(round(3 * scale)):
    tokens = model.generate(
        **tokenizer(PROMPTS[story % len(PROMPTS)], return_tensors="pt"),
        min_new_tokens=16,
        max_new_tokens=16,
        do_sample=True,
        top_k=50,
        pad_token_id=tokenizer.eos_token_id,
    )
    print(tokenizer.decode(tokens[0], skip_special_tokens=True))
