"""Without `generate`: a loop with a cache and its own generator, and offsets for truncation."""

import random
from typing import Any

import torch
import transformers


def load(model_id: str) -> tuple[Any, Any]:
    classes = (transformers.AutoTokenizer, transformers.AutoModelForCausalLM)
    first, second = (each.from_pretrained(model_id) for each in classes)
    return first, second


def prompt_ids(tokenizer: Any, messages: Any) -> Any:
    return tokenizer.apply_chat_template(messages, add_generation_prompt=True, return_dict=False)


def build_prompt(tokenizer: Any, messages: Any) -> Any:
    return tokenizer.decode(prompt_ids(tokenizer, messages))


def count_tokens(tokenizer: Any, text: str) -> int:
    return sum(1 for _ in tokenizer.tokenize(text))


def first_pieces(tokenizer: Any, text: str, n: int = 10) -> tuple[str, ...]:
    return tuple(tokenizer.convert_tokens_to_string([t]) for t in tokenizer.tokenize(text)[:n])


def truncate(tokenizer: Any, text: str, budget: int) -> str:
    spans = tokenizer(text, return_offsets_mapping=True)["offset_mapping"]
    return text[: spans[budget][0]] if budget < len(spans) else text


@torch.no_grad()  # type: ignore[untyped-decorator]
def chat(
    tokenizer: Any, model: Any, messages: Any, max_new_tokens: int = 100, temperature: float = 0.7
) -> Any:
    luck, cache = random.Random(), None
    unread, reply = prompt_ids(tokenizer, messages), list[int]()
    while len(reply) < max_new_tokens and tokenizer.eos_token_id not in reply:
        step = model(torch.tensor([unread]), past_key_values=cache, use_cache=True)
        logits, cache = step.logits[0, -1], step.past_key_values
        if temperature == 0:
            unread = [int(logits.argmax())]
        else:
            unread = luck.choices(range(len(logits)), (logits / temperature).softmax(0).tolist())
        reply += unread
    return tokenizer.decode([i for i in reply if i not in tokenizer.all_special_ids])
