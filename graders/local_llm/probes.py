"""Public inputs. Probes use scripted models, so a wrong prompt acts the same on every CPU."""

from collections.abc import Callable, Iterator
from typing import Any

from llmlabs import examples, probes
from llmlabs.testing import evaluate

from . import objects

Function = Callable[..., Any]
Cases = Iterator[tuple[Any, ...]]

TOKENIZER, OTHER, MODEL = objects.tokenizer(), objects.other_tokenizer(), objects.model()
MIXED = "Hello  cat, zebra\n你好熊猫 🐻 the lazy dog "


def conversation(*turns: str, system: str = "") -> list[dict[str, str]]:
    """The user and the assistant take turns, and the user starts."""
    messages = [{"role": "system", "content": system}] if system else []
    for number, turn in enumerate(turns):
        messages.append({"role": "assistant" if number % 2 else "user", "content": turn})
    return messages


def what_is_loaded(load: Any, model_id: Any) -> Any:
    return evaluate(load, objects.origin(load(model_id)))


def loaded_or_downloaded(load: Any, model_id: Any) -> Any:
    try:
        return what_is_loaded(load, model_id)
    except OSError as error:
        if "couldn't connect" not in str(error):
            raise
        return "an attempt to download another model"


@probes("load", observe=loaded_or_downloaded)
def load_probes() -> Cases:
    yield from [(objects.folder("tiny-chat"),), (objects.folder("tiny-other"),)]


@examples("load", observe=what_is_loaded)
def load_examples() -> Cases:
    yield from load_probes.cases()


def unless_home_made(prompt: Any, messages: list[dict[str, str]], *marks: str) -> Any:
    """There are endless ways to lay out messages without the template, and they count as one."""
    has_question = isinstance(prompt, str) and messages[-1]["content"] in prompt
    return "no template" if has_question and not any(m in prompt for m in marks) else prompt


def kind_of_prompt(build_prompt: Function, tokenizer: Any, messages: Any) -> Any:
    prompt = build_prompt(tokenizer, messages)
    ids = prompt["input_ids"] if isinstance(prompt, dict) else prompt
    if not isinstance(ids, str) and all(token >= 0 for token in _flat(ids)) and len(ids):
        return "token ids"
    return unless_home_made(prompt, messages, "<|im_start|>", "<|head|>")


def _flat(ids: Any) -> Any:
    return ids.flat if hasattr(ids, "flat") else ids


@probes("build_prompt", observe=kind_of_prompt)
def build_prompt_probes() -> Cases:
    for tokenizer in (TOKENIZER, OTHER):
        yield tokenizer, conversation("Hello")
        yield tokenizer, conversation(" One?\n", "Two.", "Three?", system="Be brief.")


@examples("build_prompt", keeps_arguments=True)
def build_prompt_examples() -> Cases:
    yield from build_prompt_probes.cases()
    yield TOKENIZER, conversation(*"abababa")


@probes("count_tokens")
def count_tokens_probes() -> Cases:
    yield from [(TOKENIZER, MIXED), (OTHER, MIXED), (TOKENIZER, "one two three one two three")]
    yield from [(TOKENIZER, "<|im_start|>user\n你好"), (TOKENIZER, "熊猫 " * 150)]


@examples("count_tokens")
def count_tokens_examples() -> Cases:
    texts = ["Hello", "Hello cat", "熊", " cat cat ", "", "<|im_end|>", "🐻" * 130]
    yield from ((TOKENIZER, text) for text in texts)
    yield OTHER, "the fox"


@probes("first_pieces")
def first_pieces_probes() -> Cases:
    yield from [(TOKENIZER, MIXED), (TOKENIZER, MIXED, 3), (TOKENIZER, MIXED, 50)]
    yield OTHER, "熊猫 the<|end|> lazy dog", 6


@examples("first_pieces")
def first_pieces_examples() -> Cases:
    yield from [(TOKENIZER, "Hello cat", n) for n in (2, 1, 5, 0)]
    yield from [(TOKENIZER, "熊猫", 4), (TOKENIZER, "abcdefghijkl"), (OTHER, "the<|end|>", 2)]


@probes("truncate")
def truncate_probes() -> Cases:
    yield from ((TOKENIZER, "Hello cat \n熊猫🐻 dog", budget) for budget in (2, 4, 5, 7, 11, 30))
    yield OTHER, "熊猫 the lazy dog", 5


@examples("truncate")
def truncate_examples() -> Cases:
    yield from ((TOKENIZER, "Hello cat", budget) for budget in (1, 2, 5, 0))
    yield from ((TOKENIZER, "猫熊猫", budget) for budget in (2, 3, 4))
    yield from [(TOKENIZER, "🐻", 3), (TOKENIZER, " cat\nHello", 2), (OTHER, "the fox", 1)]


def kind_of_reply(chat: Function, tokenizer: Any, model: Any, messages: Any, *options: Any) -> Any:
    """Right samplers draw differently, so of dice only the length and the variety are kept."""
    reply = chat(tokenizer, model, messages, *options)
    if model.name == "parrot":
        return unless_home_made(reply, messages, "[")
    rolls = [character for character in str(reply) if character.isdigit()]
    if len(set(rolls)) < 2:
        return [len(rolls), sorted(set(rolls))]
    repeats = reply == chat(tokenizer, model, messages, *options)
    return [len(rolls), "the same mixture each time" if repeats else "a new mixture each time"]


@probes("chat", observe=kind_of_reply)
def chat_probes() -> Cases:
    yield TOKENIZER, objects.parrot(), conversation("熊", system="Hello"), 24, 0.5
    # Any sampler at all mixes the third die, so a temperature that is merely capped is told apart.
    for gap, temperature in [(0.2, 0), (0.3, 0.01), (0.001, 0.5), (30, 0.01), (30, 900.0)]:
        die = objects.dice({"0": 0, **dict.fromkeys("123456789", -gap)}, temperature == 0)
        yield TOKENIZER, die, conversation("Hello"), 16, temperature


@examples("chat", keeps_arguments=True)
def chat_examples() -> Cases:
    for turns in [["Hello"], ["Translate bear"], ["I have a dog.", "Nice!", "What do I have?"]]:
        yield TOKENIZER, MODEL, conversation(*turns), 100, 0
    yield TOKENIZER, MODEL, conversation("Hello", system="Speak Chinese."), 100, 0
    yield TOKENIZER, MODEL, conversation("Count to ten."), 3, 0
    yield TOKENIZER, objects.dice({"0": 0}), conversation("Hello")
