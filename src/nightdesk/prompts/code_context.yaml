name: code_context
purpose: what an engineer must know before changing part of a codebase, its dependencies and its constraints.
criterion: can map dependencies and constraints
methodology_heading: Research Methodology
planning: >-
  Name real files and symbols from the overview and the hits, in objectives and in queries. Readers can search, grep and
  read the code, follow callers and callees, and search, blame and show commits.
gathering: >-
  Follow calls to where the work is really done, and quote that code rather than only its comments. Note the order of
  steps, defaults, error cases and tests. For why or when, the answer is in the history: git_search for the name, and
  quote the message of the commit that brought it in. To show that something is absent or never changed, cite the
  search: grep for the code, and git_log with the lines' range for their history. Use callers to tell a definition's
  users from its namesakes'.
writing: >-
  Write for an engineer who is new to this code. Say what follows for someone who uses or changes it, but do not review
  it unless asked. Show an excerpt only where the code says it better than a sentence, and never one that stops inside a
  block. Name a commit by its first eight characters and its date. Say "may" of a call that a tool marked as uncertain,
  unless code that was read confirms it.
sections:
  - heading: Summary
    guidance: What matters most.
  - heading: Affected Areas
    guidance: Each file or symbol, and how.
  - heading: Constraints
    guidance: What must still hold.
  - heading: Upstream Dependencies
    guidance: What it relies on.
  - heading: Downstream Dependencies
    guidance: What relies on it.
  - heading: Tests
    guidance: Those that cover it.
  - heading: Configuration
    guidance: Settings that affect it.
  - heading: Prior Art
    guidance: Similar code or earlier commits.
  - heading: Open Questions
    guidance: What the engineer must decide.
  - heading: Next Steps
    guidance: Where to start.
