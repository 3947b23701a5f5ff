import math

import pytest

from llmlabs.testing import assert_draws, assert_same, call_unchanged, evaluate

from . import objects
from .probes import OTHER, TOKENIZER, conversation

HELLO = conversation("Hello")
# What the tiny tokenizer makes of these is known, so that cuts can be placed on purpose.
ANIMALS = [" cat", " dog", " fish", " bird", " horse", " sheep", " bear", " tiger"]
ONE_TOKEN, THREE_TOKENS, FOUR_TOKENS = "你好我猫狗鱼鸟马羊", "熊虎龙蛇蚁", "🐻🐯🎉🚀🌍"


def words(rand, count):
    return "".join(rand.choices(ANIMALS, k=count))


def mixed_text(rand):
    """More than ten tokens, with every kind of character, and white space at both ends."""
    parts = [rand.choice(kind) for kind in (ONE_TOKEN, THREE_TOKENS, FOUR_TOKENS)]
    parts += [words(rand, 3), " the lazy fox", " Zebra ,", "\n\n", str(rand.randrange(10**4))]
    rand.shuffle(parts)
    return "\t" + "".join(parts) + " "


def long_conversation(rand):
    """Long enough to outgrow any window of turns or tokens, and with turns that come again."""
    turns = [mixed_text(rand) for _ in range(3)] * 21
    return conversation(*turns, system=mixed_text(rand))


@pytest.mark.grades("load", points=1)
def test_loads_each_folder_in_turn(student, rand):
    """Each call loads the tokenizer and the trained model that it is asked for."""
    for name in rand.sample(["tiny-chat", "tiny-other"], 2):
        loaded = student.load(objects.folder(name))
        expected = [f"tokenizer({name})", f"model({name})"]
        assert_same(evaluate(student, objects.origin(loaded)), expected)


@pytest.mark.grades("build_prompt", points=0.5)
def test_prompt_for_any_question(student, solution, rand):
    """Any question becomes a prompt that ends where the assistant starts."""
    asked = conversation(words(rand, 4).strip())
    assert_same(student.build_prompt(TOKENIZER, asked), solution.build_prompt(TOKENIZER, asked))


@pytest.mark.grades("build_prompt", points=0.5)
def test_prompt_holds_every_message(student, solution, rand):
    """Every message is in the prompt as written, and the list is left as it was."""
    asked = long_conversation(rand)
    prompt = call_unchanged(student.build_prompt, TOKENIZER, asked)
    assert_same(prompt, solution.build_prompt(TOKENIZER, asked))


@pytest.mark.grades("build_prompt", points=0.5)
def test_prompt_for_another_template(student, solution, rand):
    """Another tokenizer's template is followed too."""
    asked = conversation(words(rand, 4).strip())
    assert_same(student.build_prompt(OTHER, asked), solution.build_prompt(OTHER, asked))


@pytest.mark.grades("count_tokens", points=1)
def test_counts_any_text(student, solution, rand):
    """Any text is counted, by the tokenizer that is given."""
    text = mixed_text(rand)
    for tokenizer in (TOKENIZER, OTHER):
        for each in (text, text + words(rand, 5)):
            assert_same(
                student.count_tokens(tokenizer, each), solution.count_tokens(tokenizer, each)
            )


@pytest.mark.grades("count_tokens", points=0.5)
def test_counts_every_token(student, rand):
    """Every token counts, in an empty text, a prompt or a very long text."""
    count = rand.randrange(4200, 4400)
    assert_same(student.count_tokens(TOKENIZER, words(rand, count)), count)
    assert_same(student.count_tokens(TOKENIZER, f"<|im_start|>{words(rand, 4)}<|im_end|>"), 6)
    assert_same(student.count_tokens(TOKENIZER, ""), 0)


@pytest.mark.grades("first_pieces", points=0.75)
def test_pieces_of_any_text(student, solution, rand):
    """White space, special tokens and parts of characters are pieces too."""
    text = mixed_text(rand) + "<|im_end|>"
    for tokenizer in (TOKENIZER, OTHER):
        expected = solution.first_pieces(tokenizer, text, 200)
        assert_same(student.first_pieces(tokenizer, text, 200), expected)


@pytest.mark.grades("first_pieces", points=0.75)
def test_pieces_stop_at_n(student, rand):
    """There are n pieces, and ten by default."""
    pieces = rand.sample(ANIMALS, 8) + rand.sample(ANIMALS, 8)
    for n in (0, 1, rand.randrange(2, 9), rand.randrange(11, 16)):
        assert_same(student.first_pieces(TOKENIZER, "".join(pieces), n), pieces[:n])
    assert_same(student.first_pieces(TOKENIZER, "".join(pieces)), pieces[:10])
    pieces *= 34
    assert_same(student.first_pieces(TOKENIZER, "".join(pieces), 530), pieces[:530])


@pytest.mark.grades("truncate", points=0.75)
def test_keeps_all_that_fits(student, rand):
    """All that fits is kept, white space too, for any budget from 0 up."""
    pieces = [*rand.sample(ANIMALS, 2), " ", ",", "\n", *rand.sample(ANIMALS, 2), " "]
    for budget in (0, 1, 3, 4, 5, 7, 8, 50):
        assert_same(student.truncate(TOKENIZER, "".join(pieces), budget), "".join(pieces[:budget]))
    # Longer than the tokenizer's own maximum, at one token for each character.
    long = "".join(rand.choices("猫狗鱼鸟马羊", k=530))
    assert_same(student.truncate(TOKENIZER, long, 520), long[:520])


@pytest.mark.grades("truncate", points=1)
def test_never_half_a_character(student, solution, rand):
    """Wherever the cut falls in a Chinese character or an emoji, none is split."""
    text = "".join(map(rand.choice, [THREE_TOKENS, ONE_TOKEN, FOUR_TOKENS, THREE_TOKENS]))
    for budget in range(1, 12):
        expected = solution.truncate(TOKENIZER, text, budget)
        assert_same(student.truncate(TOKENIZER, text, budget), expected)


@pytest.mark.grades("truncate", points=0.25)
def test_cuts_for_another_tokenizer(student, rand):
    """The borders are those of the tokenizer that is given."""
    pieces = rand.sample([" quick", " brown", " jumps", " over", " lazy"], 5)
    for budget in (2, 4):
        assert_same(student.truncate(OTHER, "".join(pieces), budget), "".join(pieces[:budget]))


@pytest.mark.grades("chat", points=1.5)
def test_reply_comes_from_the_model(student, solution, rand):
    """The reply is the given model's, in whole characters, without prompt or special tokens."""
    # No animal keeps its name, so the model's usual replies are of no use.
    circle = rand.sample(ANIMALS, len(ANIMALS))
    said = dict(zip(circle, circle[1:] + circle[:1], strict=True))
    model = objects.model_that_mishears({word: animal for animal, word in said.items()})
    for meant in ([" tiger", *rand.sample(ANIMALS[:6], 2)], rand.sample(ANIMALS[:6], 2)):
        asked = conversation("Translate" + "".join(said[animal] for animal in meant))
        expected = solution.chat(TOKENIZER, model, asked, 100, 0)
        assert_same(student.chat(TOKENIZER, model, asked, 100, 0), expected)


@pytest.mark.grades("chat", points=0.75)
def test_model_hears_the_conversation(student, solution, rand):
    """The model is given the whole conversation in its template, and the list is left as it was."""
    # The echo has several paragraphs, and more tokens than the default limit.
    turns = [words(rand, 1) for _ in range(17)]
    asked = conversation(*turns, system=f"{words(rand, 2)}\n\n{words(rand, 2)} ")
    heard = call_unchanged(student.chat, TOKENIZER, objects.parrot(), asked, 400, 0)
    assert_same(heard, solution.chat(TOKENIZER, objects.parrot(), asked, 400, 0))


@pytest.mark.grades("chat", points=0.75)
def test_limit_counts_new_tokens(student, rand):
    """The limit counts new tokens only, however long the prompt is."""
    digit = str(rand.randrange(10))
    for length, temperature in [(rand.randrange(2, 9), 0), (rand.randrange(10, 15), 0.5)]:
        asked = conversation(words(rand, 20))
        reply = student.chat(TOKENIZER, objects.dice({digit: 0}), asked, length, temperature)
        assert_same(reply, digit * length)


@pytest.mark.grades("chat", points=0.25)
def test_zero_is_greedy(student, rand):
    """Temperature 0 is greedy, even if the model's own settings prefer sampling."""
    best, *others = rand.sample("0123456789", 6)
    close_call = objects.dice({best: 0, **dict.fromkeys(others, -0.2)}, True)
    assert_same(student.chat(TOKENIZER, close_call, HELLO, 15, 0), best * 15)


@pytest.mark.grades("chat", points=0.75)
def test_samples_at_the_temperature(student, rand):
    """Above 0, each call samples afresh at the temperature given."""
    best, *others = rand.sample("0123456789", 4)
    replies = []
    for temperature in (rand.uniform(0.02, 0.05), *[rand.uniform(200, 300)] * 2):
        # Each outcome is likely enough to survive any usual top-k or top-p.
        die = objects.dice({best: 0, **dict.fromkeys(others, -0.1 * temperature)})
        replies.append(student.chat(TOKENIZER, die, HELLO, 20, temperature))
        assert_draws(replies[-1], {best: 1, **dict.fromkeys(others, math.exp(-0.1))})
    assert replies[1] != replies[2]
    cold = objects.dice({best: 0, **dict.fromkeys("abcdefghi", -0.6)})
    assert_same(student.chat(TOKENIZER, cold, HELLO, 12, 0.02), best * 12)


@pytest.mark.grades("chat", points=0.5)
def test_defaults(student):
    """By default a reply has up to 100 tokens, sampled at temperature 0.7."""

    def reply(scale, *options):
        logits = {str(digit): -scale * digit / 3 for digit in range(10)}
        return student.chat(TOKENIZER, objects.dice(logits, False, 1), HELLO, *options)

    # Frequencies would need thousands of draws. With the same luck, logits divided by the
    # temperature decide each one, unless the sampler has luck of its own that cannot be fixed.
    by_default, at_one = reply(0.7), reply(1.0, 50, 1.0)
    assert len(by_default) == 100 and len(set(by_default)) > 1
    assert by_default.startswith(at_one) or at_one != reply(1.0, 50, 1.0)
