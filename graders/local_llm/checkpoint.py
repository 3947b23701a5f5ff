"""The checkpoint: every function at work on the tiny model."""

from typing import Any

from . import objects


def main(lab: Any) -> None:
    tokenizer, model = lab.load(objects.folder("tiny-chat"))
    messages = [{"role": "user", "content": "Introduce yourself in one sentence."}]
    prompt = lab.build_prompt(tokenizer, messages)
    print("prompt:", repr(prompt))
    print("tokens:", lab.count_tokens(tokenizer, prompt))
    print("pieces:", list(lab.first_pieces(tokenizer, prompt)))
    for budget in (2, 4, 5, 8, 9):
        print(f"budget {budget}:", lab.truncate(tokenizer, "你好熊🐻", budget))
    for question in (messages[0]["content"], "你好", "Translate tiger cat bird"):
        asked = [{"role": "user", "content": question}]
        print(question, "->", lab.chat(tokenizer, model, asked, 100, 0))
