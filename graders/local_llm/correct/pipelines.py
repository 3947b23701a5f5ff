"""With `pipeline` wherever it serves, and a search for the place to cut."""

import functools
from typing import Any

from transformers import pipeline


@functools.cache
def load(model_id: str) -> tuple[Any, Any]:
    generator = pipeline("text-generation", model_id)
    return generator.tokenizer, generator.model


def build_prompt(tokenizer: Any, messages: Any) -> Any:
    [only] = tokenizer.apply_chat_template([messages], tokenize=False, add_generation_prompt=True)
    return only


def count_tokens(tokenizer: Any, text: str) -> Any:
    return sum(tokenizer(text).attention_mask)


def first_pieces(tokenizer: Any, text: str, n: int = 10) -> list[str]:
    return list(map(tokenizer.decode, tokenizer(text).input_ids))[:n]


def truncate(tokenizer: Any, text: str, budget: int) -> Any:
    tokens = tokenizer.encode(text)
    starts = (tokenizer.decode(tokens[:end]) for end in range(min(budget, len(tokens)), -1, -1))
    return next(start for start in starts if "\ufffd" not in start)


def chat(
    tokenizer: Any, model: Any, messages: Any, max_new_tokens: int = 100, temperature: float = 0.7
) -> Any:
    generator = pipeline("text-generation", model, tokenizer=tokenizer, device=model.device)
    [answer] = generator(
        messages,
        max_new_tokens=max_new_tokens,
        do_sample=bool(temperature),
        temperature=temperature or 1.0,
    )
    return answer["generated_text"][-1]["content"]
