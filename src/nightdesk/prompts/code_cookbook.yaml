name: code_cookbook
purpose: a step-by-step guide to doing something in or with a codebase, following the patterns that it already uses.
criterion: can guide step by step
methodology_heading: Research Methodology
planning: >-
  Name real files and symbols from the overview and the hits, in objectives and in queries. Readers can search, grep and
  read the code, follow callers and callees, and search, blame and show commits.
gathering: >-
  Follow calls to where the work is really done, and quote that code rather than only its comments. Note the order of
  steps, defaults, error cases and tests. For why or when, the answer is in the history: git_search for the name, and
  quote the message of the commit that brought it in. To show that something is absent or never changed, cite the
  search: grep for the code, and git_log with the lines' range for their history. Find an existing example to copy.
writing: >-
  Write for an engineer who is new to this code. Say what follows for someone who uses or changes it, but do not review
  it unless asked. Show an excerpt only where the code says it better than a sentence, and never one that stops inside a
  block. Name a commit by its first eight characters and its date. Say "may" of a call that a tool marked as uncertain,
  unless code that was read confirms it.
sections:
  - heading: Quick Start
    guidance: The shortest way to do it.
  - heading: Steps
    guidance: In order, with real code that does the same.
  - heading: Files to Modify
    guidance: What to change in each.
  - heading: Patterns
    guidance: The conventions here.
  - heading: Pitfalls
    guidance: What raises an error or silently goes wrong.
  - heading: Testing
    guidance: How such code is tested here.
  - heading: Related Files
    guidance: What else to read.
