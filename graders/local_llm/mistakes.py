from collections.abc import Callable
from typing import Any

import torch
from transformers import AutoConfig, AutoModel, AutoModelForCausalLM, AutoTokenizer

import local_llm as solution
from llmlabs import mistake, steps

Conversation = list[dict[str, str]]
Settings = dict[str, Any]


@mistake("pair-swapped", of="load")
def model_first(model_id: str) -> tuple[Any, Any]:
    return solution.load(model_id)[::-1]


@mistake("no-output-layer", of="load")
def bare_model(model_id: str) -> tuple[Any, Any]:
    return AutoTokenizer.from_pretrained(model_id), AutoModel.from_pretrained(model_id)


@mistake("random-weights", of="load")
def from_configuration(model_id: str) -> tuple[Any, Any]:
    untrained = AutoModelForCausalLM.from_config(AutoConfig.from_pretrained(model_id))
    return AutoTokenizer.from_pretrained(model_id), untrained


@mistake("fixed-model-id", of="load")
def always_the_default(model_id: str) -> tuple[Any, Any]:
    return solution.load(solution.DEFAULT_MODEL)


@mistake("fixed-model-id", of="load")
def tokenizer_from_elsewhere(model_id: str) -> tuple[Any, Any]:
    return AutoTokenizer.from_pretrained("gpt2"), AutoModelForCausalLM.from_pretrained(model_id)


@mistake("no-template", of="build_prompt")
@mistake("no-template", of="chat", step="lay_out")
def contents_only(tokenizer: Any, messages: Conversation) -> Any:
    return "\n".join(message["content"] for message in messages)


@mistake("no-template", of="build_prompt")
def like_a_play(tokenizer: Any, messages: Conversation) -> Any:
    return "".join(f"{m['role']}: {m['content']}\n" for m in messages) + "assistant: "


@mistake("no-generation-prompt", of="build_prompt")
@mistake("no-generation-prompt", of="chat", step="lay_out")
def turn_not_opened(tokenizer: Any, messages: Conversation) -> Any:
    return tokenizer.apply_chat_template(messages, tokenize=False)


@mistake("last-message-only", of="build_prompt")
def without_history(tokenizer: Any, messages: Conversation) -> Any:
    return solution.build_prompt(tokenizer, messages[-1:])


@mistake("last-message-only", of="chat", step="lay_out")
def forgetful(tokenizer: Any, messages: Conversation) -> Any:
    return solution.build_prompt(tokenizer, messages[-1:])


@mistake("prompt-as-ids", of="build_prompt")
def already_encoded(tokenizer: Any, messages: Conversation) -> Any:
    return tokenizer.apply_chat_template(messages, add_generation_prompt=True)


@mistake("fixed-template", of="build_prompt")
def always_chatml(tokenizer: Any, messages: Conversation) -> Any:
    turns = [f"<|im_start|>{m['role']}\n{m['content']}<|im_end|>\n" for m in messages]
    return "".join(turns) + "<|im_start|>assistant\n"


@mistake("counts-characters", of="count_tokens")
def length_of_text(tokenizer: Any, text: str) -> int:
    return len(text)


@mistake("counts-characters", of="count_tokens")
def length_in_bytes(tokenizer: Any, text: str) -> int:
    return len(text.encode("utf-8"))


@mistake("counts-characters", of="count_tokens")
def rule_of_thumb(tokenizer: Any, text: str) -> int:
    return len(text) // 4


@mistake("counts-words", of="count_tokens")
def number_of_words(tokenizer: Any, text: str) -> int:
    return len(text.split())


@mistake("counts-words", of="count_tokens")
def between_spaces(tokenizer: Any, text: str) -> int:
    return len(text.split(" "))


@mistake("counts-container", of="count_tokens")
def number_of_fields(tokenizer: Any, text: str) -> int:
    return len(tokenizer(text))


@mistake("counts-container", of="count_tokens")
def number_of_rows(tokenizer: Any, text: str) -> int:
    return len(tokenizer(text, return_tensors="pt").input_ids)


@mistake("count-capped", of="count_tokens")
def cut_before_counting(tokenizer: Any, text: str) -> int:
    return len(tokenizer(text, truncation=True).input_ids)


@mistake("raw-pieces", of="first_pieces")
def vocabulary_entries(tokenizer: Any, text: str, n: int = 10) -> Any:
    return tokenizer.tokenize(text)[:n]


@mistake("raw-pieces", of="first_pieces")
def spaces_patched(tokenizer: Any, text: str, n: int = 10) -> Any:
    return [entry.replace("Ġ", " ") for entry in tokenizer.tokenize(text)[:n]]


@mistake("pieces-as-ids", of="first_pieces")
def not_decoded(tokenizer: Any, text: str, n: int = 10) -> Any:
    return tokenizer.encode(text)[:n]


@mistake("pieces-joined", of="first_pieces")
def decoded_together(tokenizer: Any, text: str, n: int = 10) -> Any:
    return tokenizer.decode(tokenizer.encode(text)[:n])


@mistake("pieces-joined", of="first_pieces")
def decoded_as_one_row(tokenizer: Any, text: str, n: int = 10) -> Any:
    return tokenizer.batch_decode([tokenizer.encode(text)[:n]])


@mistake("special-tokens-skipped", of="first_pieces")
def markers_blanked(tokenizer: Any, text: str, n: int = 10) -> Any:
    return [as_text(tokenizer, [each]) for each in tokenizer.encode(text)[:n]]


@mistake("n-ignored", of="first_pieces")
def always_ten(tokenizer: Any, text: str, n: int = 10) -> Any:
    return solution.first_pieces(tokenizer, text)


@mistake("n-ignored", of="first_pieces")
def every_piece(tokenizer: Any, text: str, n: int = 10) -> Any:
    return [tokenizer.decode([each]) for each in tokenizer.encode(text)]


@mistake("strips-white-space", of="first_pieces")
def tidied_pieces(tokenizer: Any, text: str, n: int = 10) -> Any:
    return [piece.strip() for piece in solution.first_pieces(tokenizer, text, n)]


@mistake("truncates-characters", of="truncate")
def slice_of_text(tokenizer: Any, text: str, budget: int) -> Any:
    return text[:budget]


@mistake("truncates-characters", of="truncate")
def slice_if_too_long(tokenizer: Any, text: str, budget: int) -> Any:
    return text if len(tokenizer.encode(text)) <= budget else text[:budget]


@mistake("splits-character", of="truncate")
def plain_decoding(tokenizer: Any, text: str, budget: int) -> Any:
    return tokenizer.decode(tokenizer.encode(text)[:budget])


@mistake("decodes-one-by-one", of="truncate")
def pieces_glued(tokenizer: Any, text: str, budget: int) -> Any:
    return "".join(solution.first_pieces(tokenizer, text, budget))


@mistake("decodes-one-by-one", of="truncate")
def pieces_glued_and_cleaned(tokenizer: Any, text: str, budget: int) -> Any:
    return "".join(solution.first_pieces(tokenizer, text, budget)).replace("\ufffd", "")


@mistake("over-budget", of="truncate")
def to_end_of_character(tokenizer: Any, text: str, budget: int) -> Any:
    spans = tokenizer(text, return_offsets_mapping=True).offset_mapping[:budget]
    return text[: spans[-1][1]] if spans else ""


@mistake("under-budget", of="truncate")
def one_token_short(tokenizer: Any, text: str, budget: int) -> Any:
    return solution.truncate(tokenizer, text, max(budget - 1, 0))


@mistake("strips-white-space", of="truncate")
def tidied_start(tokenizer: Any, text: str, budget: int) -> Any:
    return solution.truncate(tokenizer, text, budget).strip()


def by_template(tokenizer: Any, messages: Conversation) -> Any:
    return solution.build_prompt(tokenizer, messages)


def new_tokens(limit: int) -> Settings:
    return {"max_new_tokens": limit}


def greedily() -> Settings:
    return {"do_sample": False}


def by_chance(temperature: float) -> Settings:
    return {"do_sample": True, "temperature": temperature}


def new_part(read: Callable[[Any], Any], output: Any, given: Any, prompt: str) -> Any:
    return read(output[len(given) :])


def as_text(tokenizer: Any, output: Any) -> Any:
    return tokenizer.decode(output, skip_special_tokens=True)


@steps("chat")
def converse(
    tokenizer: Any,
    model: Any,
    messages: Conversation,
    max_new_tokens: int = 100,
    temperature: float = 0.7,
    *,
    lay_out: Callable[..., Any] = by_template,
    limit: Callable[..., Settings] = new_tokens,
    at_zero: Callable[..., Settings] = greedily,
    above_zero: Callable[..., Settings] = by_chance,
    cut: Callable[..., Any] = new_part,
    read: Callable[..., Any] = as_text,
) -> Any:
    written = lay_out(tokenizer, messages)
    given = tokenizer.encode(written, add_special_tokens=False, return_tensors="pt")
    settings = limit(max_new_tokens) | (above_zero(temperature) if temperature else at_zero())
    output = model.generate(given, **settings)[0]
    return cut(lambda part: read(tokenizer, part), output, given[0], written)


@mistake("max-length", of="chat", step="limit")
def prompt_counts_too(limit: int) -> Settings:
    return {"max_length": limit}


@mistake("limit-ignored", of="chat", step="limit")
def always_a_hundred(limit: int) -> Settings:
    return {"max_new_tokens": 100}


@mistake("limit-ignored", of="chat", step="limit")
def library_default(limit: int) -> Settings:
    return {}


@mistake("zero-temperature-crash", of="chat", step="at_zero")
def samples_at_zero() -> Settings:
    return {"do_sample": True, "temperature": 0.0}


@mistake("greedy-not-forced", of="chat", step="at_zero")
def model_decides() -> Settings:
    return {}


@mistake("sampling-off", of="chat", step="above_zero")
def temperature_alone(temperature: float) -> Settings:
    return {"temperature": temperature}


@mistake("sampling-off", of="chat")
def never_asks_for_either(
    tokenizer: Any,
    model: Any,
    messages: Conversation,
    max_new_tokens: int = 100,
    temperature: float = 0.7,
) -> Any:
    encoded = tokenizer(solution.build_prompt(tokenizer, messages), return_tensors="pt")
    output = model.generate(**encoded, max_new_tokens=max_new_tokens, temperature=temperature)
    return as_text(tokenizer, output[0, encoded.input_ids.shape[1] :])


@mistake("temperature-ignored", of="chat", step="above_zero")
def sampling_alone(temperature: float) -> Settings:
    return {"do_sample": True}


@mistake("fixed-seed", of="chat", step="above_zero")
def seeded_each_time(temperature: float) -> Settings:
    torch.manual_seed(42)
    return by_chance(temperature)


@mistake("prompt-not-sliced", of="chat", step="cut")
def everything(read: Callable[[Any], Any], output: Any, given: Any, prompt: str) -> Any:
    return read(output)


@mistake("sliced-by-characters", of="chat", step="cut")
def text_after_prompt(read: Callable[[Any], Any], output: Any, given: Any, prompt: str) -> Any:
    return read(output)[len(prompt) :]


@mistake("sliced-by-characters", of="chat", step="cut")
def ids_after_prompt(read: Callable[[Any], Any], output: Any, given: Any, prompt: str) -> Any:
    return read(output[len(prompt) :])


@mistake("special-tokens-kept", of="chat", step="read")
def with_markers(tokenizer: Any, output: Any) -> Any:
    return tokenizer.decode(output)


@mistake("decodes-one-by-one", of="chat", step="read")
def token_by_token(tokenizer: Any, output: Any) -> Any:
    return "".join(as_text(tokenizer, [each]) for each in output)


@mistake("reply-in-list", of="chat", step="read")
def whole_batch(tokenizer: Any, output: Any) -> Any:
    return tokenizer.batch_decode([output], skip_special_tokens=True)
