"""Writes a small Llama model from Hugging Face as GGUF. llama.cpp's own converter would need PyTorch."""

import json
import sys
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401  Teaches numpy the model's bfloat16.
import numpy as np
from huggingface_hub import snapshot_download
from safetensors.numpy import load_file

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def convert(target):
    folder = Path(snapshot_download(MODEL, allow_patterns=["config.json", "tokenizer.json", "*.safetensors"]))
    config = json.loads((folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    add_tokenizer(writer, json.loads((folder / "tokenizer.json").read_bytes()), config)
    add_tensors(writer, load_file(folder / "model.safetensors"), config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def add_tokenizer(writer, tokenizer, config):
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType["CONTROL" if each in special else "NORMAL"] for each in tokens])
    writer.add_token_merges(merges)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def add_tensors(writer, tensors, config):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, stored in tensors.items():
        weights, kind = stored.astype(np.float32), gguf.GGMLQuantizationType["F32"]
        if "q_proj" in name or "k_proj" in name:
            # Hugging Face rotates a head's two halves together, and llama.cpp its neighbouring rows.
            weights = (
                weights.reshape(-1, 2, head_size // 2, weights.shape[1]).swapaxes(1, 2).reshape(stored.shape)
            )
        if weights.ndim == 2:
            kind = gguf.GGMLQuantizationType["Q8_0"]
        writer.add_tensor(names.get_name(name, [".weight"]), gguf.quantize(weights, kind), raw_dtype=kind)


if __name__ == "__main__":
    convert(sys.argv[1])
