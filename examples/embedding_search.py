"""Search tools by meaning as well as by words, with a small embedding model that runs on the CPU.

    pip install huggingface_hub numpy onnxruntime "tokenizers>=1"
    python examples/embedding_search.py "the customer wants their money back"

The first run downloads the model (90 MB) from the Hugging Face hub.
"""

import sys

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer, Truncation

from toolwire import FunctionDeclaration
from toolwire.search import ToolIndex

MODEL = "Xenova/all-MiniLM-L6-v2"
TOOLS = [
    FunctionDeclaration(name="refund_order", description="Refund the payment for an order."),
    FunctionDeclaration(name="track_shipment", description="Show where a parcel is and when it arrives."),
    FunctionDeclaration(name="get_forecast", description="Get the weather forecast for a city."),
    FunctionDeclaration(name="create_event", description="Add a meeting to the calendar."),
]


def load_embedder():
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
    session = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))

    def embed_one(text):
        ids = np.array([tokenizer.encode(text, padding=None, truncation=Truncation(256)).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        [token_vectors] = session.run(None, inputs)[0]
        return token_vectors.mean(axis=0)  # ToolIndex normalises it.

    return lambda texts: [embed_one(text) for text in texts]


def main(query="the customer wants their money back"):
    for label, index in ("words", ToolIndex(TOOLS)), ("words and meaning", ToolIndex(TOOLS, embed=load_embedder())):
        print(f"{label}: {[tool.name for tool in index.search(query, limit=1)]}")


if __name__ == "__main__":
    main(*sys.argv[1:2])
