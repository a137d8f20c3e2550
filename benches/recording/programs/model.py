"""Writes a language model of random weights that is just large enough for llama-bench to run: model.py FILE"""

import sys

import gguf
import numpy

BLOCKS = 4
HEADS = 2
EMBEDDING = 128
FEED_FORWARD = 384
VOCABULARY = 320

OUTER_TENSORS = {"token_embd": (VOCABULARY, EMBEDDING), "output_norm": (EMBEDDING,), "output": (VOCABULARY, EMBEDDING)}
BLOCK_TENSORS = {
    "attn_norm": (EMBEDDING,),
    **{f"attn_{part}": (EMBEDDING, EMBEDDING) for part in ("q", "k", "v", "output")},
    "ffn_norm": (EMBEDDING,),
    "ffn_gate": (FEED_FORWARD, EMBEDDING),
    "ffn_up": (FEED_FORWARD, EMBEDDING),
    "ffn_down": (EMBEDDING, FEED_FORWARD),
}


def main(path: str) -> None:
    model = gguf.GGUFWriter(path, arch="llama")
    model.add_tokenizer_model("no_vocab")
    model.add_vocab_size(VOCABULARY)
    model.add_block_count(BLOCKS)
    model.add_head_count(HEADS)
    model.add_embedding_length(EMBEDDING)
    model.add_feed_forward_length(FEED_FORWARD)
    model.add_context_length(256)
    model.add_layer_norm_rms_eps(1e-6)

    blocks = {f"blk.{block}.{name}": shape for block in range(BLOCKS) for name, shape in BLOCK_TENSORS.items()}
    random = numpy.random.default_rng(1)
    for name, shape in (OUTER_TENSORS | blocks).items():
        precision = "float32" if name.endswith("norm") else "float16"
        model.add_tensor(f"{name}.weight", random.uniform(-0.1, 0.1, shape).astype(precision))

    model.write_header_to_file()
    model.write_kv_data_to_file()
    model.write_tensors_to_file()
    model.close()


if __name__ == "__main__":
    main(sys.argv[1])
