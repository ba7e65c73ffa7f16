name: code_understanding
purpose: an answer on how part of a codebase works and why, and what follows for someone who uses or changes it.
criterion: can explain how and why
methodology_heading: Research Methodology
planning: >-
  Name real files and symbols from the overview and the hits, in objectives and in queries. Readers can search, grep and
  read the code, follow callers and callees, and search, blame and show commits.
gathering: >-
  Follow calls to where the work is really done, and quote that code rather than only its comments. Note the order of
  steps, defaults, error cases and tests. For why or when, the answer is in the history: git_search for the name, and
  quote the message of the commit that brought it in. To show that something is absent or never changed, cite the
  search: grep for the code, and git_log with the lines' range for their history.
writing: >-
  Name a commit by its date, and by its release if that is known: its citation shows its hash. Say "may" of a call that a
  tool marked as uncertain, unless code that was read confirms it.
sections:
  - heading: Summary
    guidance: The answer.
  - heading: Architecture
    guidance: How the parts fit.
  - heading: Components
    guidance: Each main part and its job.
  - heading: Data Flow
    guidance: What happens, in order.
  - heading: Interfaces
    guidance: What other code calls or configures.
  - heading: Decisions
    guidance: Why it is built this way, from comments and commits.
  - heading: Dependencies
    guidance: What it relies on.
  - heading: File Map
    guidance: Where to find things.
