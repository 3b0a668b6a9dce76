"""llama.cpp's server as a filter: a prompt in JSON on each line in, and its reply on each line out.

    python benchmarks/llama_cpp_peer.py llama-server MODEL.gguf --parallel 32 --tokens 100 [-- SERVER'S FLAGS]

`write_gguf` needs the package `gguf`.
"""

import argparse
import json
import os
import queue
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http.client import HTTPConnection

CONTEXT = 256  # tokens for each sequence


def write_gguf(source, path):
    """A Llama or a Qwen3 with SmolLM2's tokenizer, in 16 bits, for llama-quantize."""
    import gguf
    from safetensors.torch import load_file

    config, tokenizer = (json.loads((source / name).read_bytes()) for name in ("config.json", "tokenizer.json"))
    kind, layers, heads = config["model_type"], config["num_hidden_layers"], config["num_attention_heads"]
    size = config.get("head_dim") or config["hidden_size"] // heads
    writer = gguf.GGUFWriter(path, kind)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(layers)
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_key_length(size)
    writer.add_value_length(size)
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config.get("rope_parameters", config)["rope_theta"])
    ids, controls = tokenizer["model"]["vocab"], {token["id"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(ids, key=ids.get))
    writer.add_token_types(
        [gguf.TokenType.CONTROL if i in controls else gguf.TokenType.NORMAL for i in range(len(ids))]
    )
    writer.add_token_merges([own if isinstance(own, str) else " ".join(own) for own in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    names = gguf.get_tensor_name_map(getattr(gguf.MODEL_ARCH, kind.upper()), layers)
    for name, tensor in load_file(source / "model.safetensors").items():
        if kind == "llama" and name.endswith(("q_proj.weight", "k_proj.weight")):  # its rotated pairs are neighbours
            tensor = tensor.unflatten(0, (-1, 2, size // 2)).transpose(1, 2).flatten(0, 2)
        writer.add_tensor(
            names.get_name(name, [".weight"]), (tensor.half() if tensor.ndim == 2 else tensor.float()).numpy()
        )
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def wait_until_ready(server, port):
    while server.poll() is None:
        with suppress(OSError):
            connection = HTTPConnection("127.0.0.1", port)
            connection.request("GET", "/health")
            if connection.getresponse().status == 200:
                return
        time.sleep(0.02)
    raise SystemExit("llama-server did not start")


def complete(port, prompt, options):
    connection = HTTPConnection("127.0.0.1", port)
    connection.request("POST", "/completion", json.dumps({"prompt": prompt, **options}))
    return " ".join(json.load(connection.getresponse())["content"].split())


def print_replies(waiting):
    for reply in iter(waiting.get, None):
        print(reply.result(), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server")
    parser.add_argument("model")
    parser.add_argument("--parallel", type=int, required=True)
    parser.add_argument("--tokens", type=int, required=True)
    parser.add_argument("--ignore-eos", action="store_true")
    parser.add_argument("flags", nargs="*")
    arguments = parser.parse_intermixed_args()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        arguments.server, "--model", arguments.model, "--host", "127.0.0.1", "--port", port,
        "--threads", len(os.sched_getaffinity(0)), "--parallel", arguments.parallel,
        "--ctx-size", CONTEXT * arguments.parallel, "--cache-ram", 0, "--fit", "off", "--no-warmup", "--no-webui",
        "--log-disable", *arguments.flags,
    ]  # fmt: skip
    options = {"n_predict": arguments.tokens, "ignore_eos": arguments.ignore_eos, "cache_prompt": True}
    options |= {"samplers": ["top_k"], "top_k": 1, "response_fields": ["content"]}
    with subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as server:
        signal.signal(signal.SIGTERM, lambda *_: server.kill())
        try:
            wait_until_ready(server, port)
            waiting = queue.Queue()
            (printer := threading.Thread(target=print_replies, args=[waiting])).start()
            with ThreadPoolExecutor(arguments.parallel + 1) as pool:
                for line in sys.stdin:
                    waiting.put(pool.submit(complete, port, json.loads(line), options))
            waiting.put(None)
            printer.join()
        finally:
            server.kill()  # a polite exit would count against it


if __name__ == "__main__":
    main()
