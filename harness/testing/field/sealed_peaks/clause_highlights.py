"""Pick out the tokens of each contract that the encoder relies on most."""

import torch
from transformers import BertConfig, BertModel

torch.manual_seed(0)
config = BertConfig(
    vocab_size=8000,
    hidden_size=96,
    num_hidden_layers=16,
    num_attention_heads=12,
    intermediate_size=192,
    max_position_embeddings=2048,
    attn_implementation="eager",
)
model = BertModel(config).eval()


@torch.inference_mode()
def highlight(input_ids, top=5):
    outputs = model(input_ids=input_ids, output_attentions=True)
    relevance = torch.zeros(input_ids.shape[1])
    for layer in outputs.attentions:
        relevance += layer[0, :, 0].mean(0)
    return relevance.topk(top).indices.tolist()


def contracts():
    for length in [180, 240, 130, 310, 220, 150, 280, 200, 260, 170, 1400, 190, 230]:
        yield torch.randint(5, config.vocab_size, (1, length))


for number, input_ids in enumerate(contracts()):
    print(f"contract {number}: positions {highlight(input_ids)}")
