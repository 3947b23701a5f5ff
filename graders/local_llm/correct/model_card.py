"""As a model's own page would have it: batches, `device_map`, and a script at the end."""

from typing import Any

from transformers import AutoModelForCausalLM, AutoTokenizer


def load(name: str) -> list[Any]:
    print("loading", name)
    model = AutoModelForCausalLM.from_pretrained(name, torch_dtype="auto", device_map="auto")
    return [AutoTokenizer.from_pretrained(name, trust_remote_code=True), model.eval()]


def build_prompt(tok: Any, history: Any) -> Any:
    return tok.apply_chat_template(history, add_generation_prompt=True, tokenize=False)


def count_tokens(tok: Any, string: str) -> Any:
    return tok([string], return_tensors="pt").input_ids.shape[-1]


def first_pieces(tok: Any, string: str, how_many: int = 10) -> Any:
    return tok.batch_decode([[i] for i in tok(string).input_ids])[:how_many] if string else []


def truncate(tok: Any, string: str, limit: int) -> Any:
    if count_tokens(tok, string) <= limit:
        return string
    return tok.decode(tok(string).input_ids[:limit], skip_special_tokens=True).rstrip("\ufffd")


def chat(tok: Any, lm: Any, history: Any, limit: int = 100, temp: float = 0.7) -> Any:
    batch = tok([build_prompt(tok, history=history)], return_tensors="pt").to(lm.device)
    generated = lm.generate(
        batch.input_ids,
        max_new_tokens=limit,
        do_sample=temp > 0,
        temperature=temp if temp > 0 else None,
        top_p=0.9,
        pad_token_id=tok.eos_token_id,
    )
    new = [out[len(given) :] for given, out in zip(batch.input_ids, generated, strict=True)]
    return tok.batch_decode(new, skip_special_tokens=True)[0].strip()


if __name__ == "__main__":
    tok, lm = load("Qwen/Qwen1.5-0.5B-Chat")
    print(chat(tok, lm, [{"role": "user", "content": input("> ")}]))
