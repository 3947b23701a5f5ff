- mutants: ["fit_examples: for k in reversed(range(len(examples) + 2)):"]
  reason: A slice past the end gives all the examples, so the first candidate is tried twice.
- mutants: ["parse_json: if type(found.get(key)) != JSON_TYPES[kind]:"]
  reason: Two types are equal only if they are the same object.
- mutants:
    - "fit_examples: raise ValueError(None)"
    - "fit_examples: raise ValueError('XXThe prompt is over budget even without examples.XX')"
    - "fit_examples: raise ValueError('the prompt is over budget even without examples.')"
    - "fit_examples: raise ValueError('THE PROMPT IS OVER BUDGET EVEN WITHOUT EXAMPLES.')"
    - "parse_json: raise ValueError(None)"
    - "parse_json: raise ValueError('XXThere is no JSON object.XX')"
    - "parse_json: raise ValueError('there is no json object.')"
    - "parse_json: raise ValueError('THERE IS NO JSON OBJECT.')"
    - "ask_json: raise ValueError(None)"
  reason: The contract leaves the wording of an error free.
