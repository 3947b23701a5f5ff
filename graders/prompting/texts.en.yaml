title: Prompting
hints:
  zero_shot:
    - A prompt is a list, and each item says who speaks and what they say.
    - The given `message` function makes one item. The parameter `role` is a content, not a speaker.
    - Start with an empty list, add the system message only if there is a role, and add the user's last.
  few_shot:
    - The model should think that it has already answered these examples, in just this way.
    - "`zero_shot` gives you the beginning and the end. What goes between?"
    - Set the last message aside, add a user and an assistant message for each pair, and put it back.
  fit_examples:
    - There are only a few candidates, one for each number of examples.
    - Build each candidate with `few_shot` and a slice, and measure it with `count`.
    - Go from all the examples down to none, return the first that fits, and raise after the loop.
  step_by_step:
    - Only one message differs from the original. Which?
    - Copying a list does not copy the dicts in it.
    - Take all messages but the last, and add a newly made one with the longer content.
  final_answer:
    - A model may change its mind, so search from the end.
    - Strings have `rfind` and `rpartition`.
    - Take what follows the last marker, cut it at the first line break, and strip it.
  parse_json:
    - Finding the start is easy. Only a JSON parser knows for sure where the object ends.
    - "`raw_decode` reads one value from the start of a string, and ignores the rest. Its errors are already ValueErrors."
    - Then go through `fields`, and compare the exact `type` of each value with its entry in `JSON_TYPES`.
  ask_json:
    - What does a model need to see in order to do better the second time?
    - Loop `attempts` times, and catch only the ValueError of `parse_json`.
    - On a failure, make a new, longer list with the two messages. If the loop ends, raise.
  answer_from:
    - There are three parts, which are to build the prompt, to call the model, and to judge the reply.
    - "`enumerate` can start at 1, and `re.findall` can find digits between brackets."
    - Turn the citations into numbers. The list must not be empty, and each must lie between 1 and the number of passages.
  call_cost:
    - Draw the prompt's tokens as a bar, and shade the cached part of it.
    - A dict's `get` gives None for an absent key, and `or` can replace a None.
    - Subtract the cached tokens from the prompt's, multiply each of the three counts by its price, and divide by a million.
mistakes:
  empty-system-message:
    what: An empty role still makes a system message.
    why: Many templates supply a default system message when there is none. An empty one replaces it, and still costs tokens.
    hints:
      - Call your function with "" as the role.
      - How many messages should come back?
      - Add the system message only when the role is not empty.
  role-as-speaker:
    what: You use `role` as the speaker of the question.
    why: The speakers are always system, user or assistant. A role such as "You are a poet." is something that the system says.
    hints:
      - Compare your result with the docstring's example.
      - How many messages are there in it?
      - Make `role` the content of a system message.
  role-not-system:
    what: The role is sent as a user message.
    why: Models are trained to treat the system message as standing instructions, and some templates refuse two user turns in a row.
    hints:
      - Look at who speaks first in your prompt.
      - There are three possible speakers.
      - The first message is the system's.
  question-first:
    what: The examples come after the question.
    why: The model continues from the end of the prompt, and there it finds an example that has already been answered.
    hints:
      - What is the last message of your prompt?
      - Appending to the result of `zero_shot` puts things after the question.
      - Add the question last.
  examples-before-role:
    what: The examples come before the system message.
    why: Templates expect the system message first, and some ignore or refuse one that comes later.
    hints:
      - What is the first message of your prompt?
      - The examples belong in the middle.
      - Keep the order of role, examples, question.
  examples-reversed:
    what: The examples are in reverse order.
    why: Order matters to a model, which tends to follow the latest examples most, so the caller should control it.
    hints:
      - Try two examples.
      - What happens when you insert at the same index again and again?
      - Append the examples, and add the question afterwards.
  outputs-as-user:
    what: The examples' outputs are sent as user messages.
    why: Examples work because the model sees them as its own earlier replies, and carries on in the same manner.
    hints:
      - List the speakers of your prompt.
      - Who should seem to have said each output?
      - Give the outputs to the assistant.
  exact-fit-refused:
    what: A prompt of exactly `budget` tokens is treated as too large.
    why: The budget is the most that is allowed, so you drop an example that there was room for.
    hints:
      - Use a budget that equals the size of the prompt.
      - Look at your comparison.
      - Equal counts as fitting.
  counts-in-parts:
    what: You count the prompt in parts and add up the counts.
    why: A template has costs that occur once in a prompt, such as opening the assistant's turn. You pay them for every part, and so drop examples that fit.
    hints:
      - Try a `count` that adds 5 to the size of any list.
      - What do you pass to `count`?
      - Pass it each whole candidate.
  question-not-counted:
    what: You measure the prompt before the question is added.
    why: The prompt that you return can then be over budget.
    hints:
      - Count the prompt that your function returns.
      - Is that the list that it measured?
      - Measure just what `few_shot` gives.
  skips-long-examples:
    what: When an example does not fit, you skip it and try later ones.
    why: The caller put the most useful examples first. Skipping fills the prompt with short ones, and may teach the model to be short.
    hints:
      - Put a very long example between two short ones.
      - The examples kept should be a slice from the start.
      - Stop at the first that does not fit.
  keeps-last-examples:
    what: You drop examples from the front.
    why: That suits a chat history, where the latest turns matter most. Here the caller put the best examples first.
    hints:
      - Which example survives when only one fits?
      - Look at your slice, or at what you pop.
      - Drop from the end.
  one-example-too-many:
    what: You keep the example that broke the budget.
    why: The prompt that you return is too large, which is just what this function is meant to prevent.
    hints:
      - Count the prompt that your function returns.
      - Do you check before adding an example, or after?
      - Return the last candidate that fitted.
  never-all-examples:
    what: The last example is dropped even when everything fits.
    why: With n examples there are n + 1 candidates, from none to all.
    hints:
      - Try a huge budget.
      - What is the largest number that your `range` gives?
      - Let it reach the number of examples.
  over-budget-unnoticed:
    what: When even the bare prompt is too large, you return it anyway.
    why: The caller believes that it fits, and finds out later from a refused or truncated request.
    hints:
      - Try a budget of 1.
      - Is the candidate with no examples ever measured?
      - Raise ValueError if it is too large.
  changes-messages:
    what: You change the caller's `messages`.
    why: Whoever uses that conversation again sends your additions too, and more of them each time.
    hints:
      - Call your function twice with the same list, then print the list.
      - "`append` and `+=` change a list in place, and a copy of a list still shares its dicts."
      - Make a new list, and a new dict for any message that differs.
  cue-as-new-message:
    what: The cue is sent as a message of its own.
    why: That makes two user turns in a row, which some chat templates refuse.
    hints:
      - Compare the lengths of the two lists.
      - The cue belongs with the question.
      - Join it to the last content, with a blank line between.
  cue-on-every-turn:
    what: The cue is added to every user message.
    why: The earlier replies then seem to have ignored it, and teach the model to ignore it too.
    hints:
      - Try a conversation with two questions.
      - Which question is the model about to answer?
      - Change only the last message.
  first-answer:
    what: You take the first "Answer:", not the last.
    why: A model that reasons aloud may give a draft and then correct it.
    hints:
      - Try the docstring's example.
      - From which end do you search?
      - Search from the right.
  answer-runs-on:
    what: Your answer includes the lines after the marker's line.
    why: Models like to add a closing remark, and a right answer would then compare as wrong.
    hints:
      - Try the docstring's example.
      - Where should the answer end?
      - Cut at the first line break after the marker.
  marker-not-required:
    what: Without a marker, you return part of the reply as if it were the answer.
    why: The caller cannot then tell a model that ignored the format from one that answered wrongly.
    hints:
      - Try "I forget."
      - What does `split` give when the separator is absent?
      - Check for the marker first.
  parses-whole-reply:
    what: You parse the whole reply as JSON.
    why: Models often put a sentence or a code fence around the object, and each such reply would cost a retry.
    hints:
      - Try the docstring's example.
      - Where does the object start, and who can tell where it ends?
      - Use `raw_decode` from the first brace.
  to-last-brace:
    what: You take everything up to the last "}" in the reply.
    why: Any brace in the text after the object, such as a second object, then spoils a good reply.
    hints:
      - Try a reply with two objects.
      - Print the text that you parse.
      - Let `raw_decode` find the end.
  to-first-brace:
    what: You stop at the first "}".
    why: That brace may close a nested object, or be part of a string.
    hints:
      - Try an object that holds another.
      - Print the text that you parse.
      - Let `raw_decode` find the end.
  counts-braces:
    what: You match braces by counting, including those inside strings.
    why: A value such as a piece of code or a smiley then ends the object too soon.
    hints:
      - Try the docstring's example.
      - Which braces belong to the JSON, and which to a string?
      - Let `raw_decode` find the end.
  zero-taken-for-missing:
    what: A field whose value is 0, false or empty is treated as absent.
    why: Zero stars is a valid answer. Refusing it pushes the model to change a right reply.
    hints:
      - Try a reply in which the integer is 0.
      - Which values does `if` treat as false?
      - Test for the key with `in`.
  missing-key-error:
    what: An absent field raises KeyError, not ValueError.
    why: The retry loop catches only ValueError, so the commonest bad reply would crash it.
    hints:
      - Try an object without the field.
      - Which line raises?
      - Check that the key is there before you read it.
  bool-as-integer:
    what: You accept true and false as integers.
    why: In Python, `bool` is a subclass of `int`, so a model's true would pass for the number 1.
    hints:
      - Try true where an integer is wanted.
      - What does `isinstance` say about `True` and `int`?
      - Compare the exact `type`.
  types-unchecked:
    what: You check that the fields are there, but not their types.
    why: Models often write "4" for 4. The error would then appear far away, where the value is used.
    hints:
      - Try a number in quotes where an integer is wanted.
      - What are the values of `fields` for?
      - Look each one up in `JSON_TYPES`.
  other-keys-dropped:
    what: You return only the keys in `fields`.
    why: "`fields` says what is required. Optional keys that the model supplied are lost."
    hints:
      - Try the docstring's example.
      - Do you build a new dict?
      - Return the object that you parsed.
  one-attempt-too-many:
    what: You call the model once more than `attempts`.
    why: "`attempts` counts all calls, the first included, and each one is paid for."
    hints:
      - Count the calls when `attempts` is 1.
      - Is there a call before your loop, or a `+ 1` in it?
      - Make one call in each of `attempts` rounds.
  attempts-ignored:
    what: The number of calls does not follow `attempts`.
    why: A model that cannot do the task will fail every time, on an ever longer prompt. The caller must be able to limit that bill.
    hints:
      - Try a model that fails four times, with 2 attempts.
      - What ends your loop?
      - Loop over a `range` of `attempts`.
  retry-without-feedback:
    what: Each retry sends the same messages again.
    why: The model remembers nothing, so at a low temperature it repeats the same bad reply.
    hints:
      - Print what the model gets on the second call.
      - How could it know that something was wrong?
      - Add its reply and your complaint to the conversation.
  bad-reply-not-shown:
    what: You send the complaint without the reply that it is about.
    why: The model remembers nothing, so it is asked to correct something that it cannot see.
    hints:
      - Print what the model gets on the second call.
      - Two user messages now follow each other.
      - Put the bad reply between them, as the assistant's.
  earlier-failures-lost:
    what: A retry shows only the latest bad reply.
    why: The model may fix one fault and bring back an earlier one that it no longer sees.
    hints:
      - Print what the model gets on the third call.
      - Which list do you extend?
      - Extend the one that you last sent.
  catches-everything:
    what: You treat an error from the model itself as a bad reply.
    why: A wrong key or a lost connection is then retried, and reported as invalid JSON.
    hints:
      - Try a model that raises ConnectionError.
      - What is inside your `try`, and what do you catch?
      - Catch only ValueError, and only around the parsing.
  gives-up-silently:
    what: When the attempts run out, you return None.
    why: The caller expects a dict, and fails later with a message that does not name the cause.
    hints:
      - Try a model that never gives JSON.
      - What comes after your loop?
      - Raise ValueError there.
  asks-without-passages:
    what: You call the model even when there are no passages.
    why: No reply could be accepted, so the call is paid for and thrown away.
    hints:
      - Try an empty list of passages.
      - What could the model cite?
      - Return None before you build the prompt.
  numbered-from-zero:
    what: The passages are numbered from 0.
    why: Citations count from 1, so each would point to the passage before the one that the model used.
    hints:
      - Print the prompt.
      - Where does `enumerate` start?
      - Give it a start of 1.
  one-digit-citations:
    what: You see only citations of one digit.
    why: An invented [12] goes unnoticed, and a real [10] is not counted.
    hints:
      - Try the reply "[1][12]" with two passages.
      - How many digits does your pattern allow?
      - Allow one or more.
  citation-range:
    what: Your range of valid citations is off by one.
    why: Passages are numbered from 1 up to their count, unlike the indices of a list.
    hints:
      - With two passages, try [0], [1], [2] and [3].
      - Check both ends of your comparison.
      - 0 is never valid, and the number of passages always is.
  citations-unchecked:
    what: Any citation satisfies you, even of a passage that does not exist.
    why: A model invents citations as easily as facts. They are useful only because a program can check them.
    hints:
      - Try the docstring's second example.
      - You find the citations. What do you do with their numbers?
      - Compare each with the number of passages.
  uncited-accepted:
    what: A reply with no citation is accepted.
    why: That is the very reply that came from the model's memory and not from the passages.
    hints:
      - Try the reply "Yes."
      - What is `all` of an empty list?
      - Require at least one citation too.
  one-real-citation-enough:
    what: One real citation makes you accept a reply that also has invented ones.
    why: The claims behind the invented ones rest on nothing, and look all the more credible beside a real source.
    hints:
      - Try "[1][3]" with two passages.
      - Do you stop at the first good citation?
      - Every citation must be real.
  details-assumed:
    what: You fail when the details of the prompt tokens are absent or None.
    why: Many servers have no cache, and leave that entry out or send null.
    hints:
      - Try a usage without "prompt_tokens_details", and one where it is None.
      - The default of `get` is used only when the key is absent.
      - Follow each `get` with `or` and an empty value.
  cached-charged-twice:
    what: Cached tokens are charged at the input price and again at the cached price.
    why: They are part of the prompt tokens, so in your sums the discount becomes a surcharge.
    hints:
      - Should caching raise the cost or lower it?
      - How many of the prompt tokens were not cached?
      - Subtract before you apply the input price.
  cache-ignored:
    what: Cached tokens are charged at the full input price.
    why: With a long, repeated start, such as a few-shot prompt, this overstates the cost several times.
    hints:
      - Compare the two costs in the checkpoint.
      - Does your function use all three prices?
      - Split the prompt tokens into cached ones and the rest.
  reasoning-charged-twice:
    what: You add the reasoning tokens to the completion tokens.
    why: They are already among them. The details only break the total down.
    hints:
      - Check that the prompt and completion tokens add up to "total_tokens".
      - Read the docstring's last sentence.
      - Charge for the completion tokens alone.
  wrong-price-unit:
    what: Your cost is a thousand or a million times too large.
    why: The prices are for a million tokens.
    hints:
      - What should exactly a million input tokens cost?
      - What do you divide by?
      - Divide by a million, once.
