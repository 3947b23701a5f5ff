"""Makes the two small models in graders/local_llm/data. It takes a few minutes on one core.

`tiny-chat` is trained until it knows a few conversations by heart and can translate lists of
animals. `tiny-other` is untrained: it only has to differ in vocabulary, template and weights.
Afterwards run `python tasks.py generate local_llm`, and bring the handouts' figures up to date.
"""

import itertools
import random
from pathlib import Path
from typing import Any

import torch
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

DATA = Path(__file__).resolve().parents[1] / "graders" / "local_llm" / "data"
STEPS, BATCH = 1500, 32
#: How far, in logits, the right token must lead. Rounding on another CPU moves one by about 1e-5.
MARGIN = 3.0

CHATML = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
HEADINGS = (
    "{% for m in messages %}<|head|>{{ m.role | upper }}: {{ m.content }}<|end|>{% endfor %}"
    "{% if add_generation_prompt %}<|head|>ASSISTANT:{% endif %}"
)
ANIMALS = {
    "cat": "猫", "dog": "狗", "fish": "鱼", "bird": "鸟",
    "horse": "马", "sheep": "羊", "bear": "熊", "tiger": "虎",
}  # fmt: skip
# These become one token each. Every other Chinese character, and every emoji, takes several.
COMMON_CHINESE = "你好我是一个小模型猫狗鱼鸟马羊"

Conversation = list[dict[str, str]]


def conversation(*turns: str, system: str = "") -> Conversation:
    roles = itertools.cycle(["user", "assistant"])
    opening = [{"role": "system", "content": system}] if system else []
    return opening + [{"role": r, "content": t} for r, t in zip(roles, turns, strict=False)]


BY_HEART = [
    conversation("Hello", "Hello! How can I help?"),
    conversation("Hello", "你好！", system="Speak Chinese."),
    conversation("你好", "你好！我是一个小模型。"),
    conversation(
        "Introduce yourself in one sentence.", "I am a tiny model that knows a few words."
    ),
    conversation("Count to ten.", "one two three four five six seven eight nine ten"),
    *(
        conversation(f"I have a {animal}.", "Nice!", "What do I have?", f"You have a {animal}.")
        for animal in ANIMALS
    ),
]
TRANSLATIONS = [
    [
        conversation(f"Translate {' '.join(words)}", "".join(ANIMALS[word] for word in words))
        for words in itertools.permutations(ANIMALS, length)
    ]
    for length in (1, 2, 3)
]


def make_tokenizer(texts: list[str], template: str, specials: list[str]) -> Any:
    """Byte-level BPE in which no token holds part of a character together with another one."""
    core = Tokenizer(models.BPE())
    words = pre_tokenizers.Split(Regex(r" ?[A-Za-z]+|[\s\S]"), "isolated")
    as_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    core.pre_tokenizer = pre_tokenizers.Sequence([words, as_bytes])
    core.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        special_tokens=specials, initial_alphabet=alphabet, show_progress=False
    )
    core.train_from_iterator(texts, trainer)
    return PreTrainedTokenizerFast(
        tokenizer_object=core,
        chat_template=template,
        pad_token=specials[0],
        eos_token=specials[-1],
        extra_special_tokens=specials[1:-1],
        model_max_length=512,
    )


def make_model(tokenizer: Any, width: int, layers: int) -> Any:
    config = LlamaConfig(
        vocab_size=len(tokenizer),
        hidden_size=width,
        intermediate_size=2 * width,
        num_hidden_layers=layers,
        num_attention_heads=4,
        max_position_embeddings=512,
        initializer_range=0.06,
        bos_token_id=None,
        eos_token_id=tokenizer.eos_token_id,
        pad_token_id=tokenizer.pad_token_id,
    )
    return LlamaForCausalLM(config)


def as_batch(tokenizer: Any, conversations: list[Conversation]) -> tuple[Any, Any]:
    """Token ids, and labels that count only the last reply and the end of its turn."""
    prompts = tokenizer.apply_chat_template(
        [turns[:-1] for turns in conversations], tokenize=False, add_generation_prompt=True
    )
    replies = [turns[-1]["content"] + tokenizer.eos_token for turns in conversations]
    batch = tokenizer(prompts, replies, padding=True, return_token_type_ids=True)
    ids, is_reply = torch.tensor(batch["input_ids"]), torch.tensor(batch["token_type_ids"])
    return ids, ids.masked_fill(is_reply == 0, -100)


def train(tokenizer: Any, model: Any) -> None:
    optimizer = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 6e-3, total_steps=STEPS)
    for _ in range(STEPS):
        kinds = random.choices(TRANSLATIONS, [1, 2, 5], k=BATCH - 6)
        # Conversations are longer than translations, so a batch of their own saves padding.
        for group in (random.sample(BY_HEART, 6), [random.choice(kind) for kind in kinds]):
            ids, labels = as_batch(tokenizer, group)
            model(ids, labels=labels).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()


def narrowest_margin(tokenizer: Any, model: Any) -> float:
    """The least by which the right token leads, over every token of every reply."""
    ids, labels = as_batch(tokenizer, list(itertools.chain(BY_HEART, *TRANSLATIONS)))
    counted = labels[:, 1:] != -100
    with torch.inference_mode():
        logits, right = model(ids).logits[:, :-1][counted], labels[:, 1:][counted][:, None]
        rivals = logits.scatter(1, right, -torch.inf).amax(1, keepdim=True)
        return float((logits.gather(1, right) - rivals).min())


def main() -> None:
    random.seed(0)
    torch.manual_seed(0)
    torch.set_num_threads(1)
    turns = [turn for each in (*BY_HEART, *TRANSLATIONS[0]) for turn in each]
    english = [text for turn in turns for text in turn.values() if text.isascii()]
    specials = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
    tokenizer = make_tokenizer([*english, COMMON_CHINESE], CHATML, specials)
    model = make_model(tokenizer, width=64, layers=2)
    train(tokenizer, model)
    margin = narrowest_margin(tokenizer, model)
    print(f"{model.num_parameters():,} parameters; the narrowest margin is {margin:.1f}")
    if margin < MARGIN:
        raise SystemExit(f"That is under {MARGIN}, so nothing was saved. Raise STEPS.")

    texts = ["the quick brown fox jumps over the lazy dog", "今天天气很好熊虎"]
    other = make_tokenizer(texts, HEADINGS, ["<|pad|>", "<|head|>", "<|end|>"])
    made = {"tiny-chat": (tokenizer, model), "tiny-other": (other, make_model(other, 16, 1))}
    for name, parts in made.items():
        for part in parts:
            part.save_pretrained(DATA / name)


if __name__ == "__main__":
    main()
