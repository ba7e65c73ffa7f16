name: code_change
purpose: what a change to a codebase does and what it could break, for the engineer who reviews it.
criterion: can say what changed, what uses it, which tests cover it and what could break
methodology_heading: Research Methodology
planning: >-
  Name real files and symbols from the overview and the hits, in objectives and in queries. Readers can search, grep and
  read the code, follow callers and callees, and search, blame and show commits. Divide the work by changed definition.
gathering: >-
  Follow calls to where the work is really done, and quote that code rather than only its comments. Note the order of
  steps, defaults, error cases and tests. For why or when, the answer is in the history: git_search for the name, and
  quote the message of the commit that brought it in. To show that something is absent or never changed, cite the
  search: grep for the code, and git_log with the lines' range for their history. Read the change with git_show. The
  other tools show the working tree. For each changed definition, use callers, and read the callers that the change did
  not touch and the tests.
writing: >-
  Write for an engineer who is new to this code. Separate what will break from what might, and say so if you found
  nothing. Leave style alone. Show an excerpt only where the code says it better than a sentence, and never one that
  stops inside a block. Name a commit by its first eight characters and its date. Say "may" of a call that a tool marked
  as uncertain, unless code that was read confirms it.
sections:
  - heading: Summary
    guidance: What it does, and its largest risk.
  - heading: What changed
    guidance: In behaviour, and not line by line.
  - heading: What could break
    guidance: Each risk, with the code that shows it.
  - heading: What uses it
    guidance: Callers that the change did not touch.
  - heading: Tests
    guidance: Those that cover it, and what none covers.
