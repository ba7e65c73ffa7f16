name: code_context
purpose: what an engineer must know before changing part of a codebase, its dependencies and its constraints.
criterion: can map dependencies and constraints
methodology_heading: Research Methodology
planning: >-
  Name real files and symbols from the overview and the hits, in objectives and in queries. Readers can search, grep,
  outline and read the repository, find references and see git history.
gathering: >-
  The sources are one repository. Follow calls to where the work is really done, and quote that code rather than only
  its comments. Note who calls what, the order of steps, defaults, error cases, reasons that comments give, and tests.
  Explain; do not critique or propose improvements.
writing: >-
  Write for an engineer who is new to this code. Explain what it does; do not critique it or propose improvements.
sections:
  - heading: Summary
    guidance: What the change touches and what matters most in one or two short paragraphs.
  - heading: Affected Areas
    guidance: A row for each file or symbol.
    columns: [Area, How it is involved]
  - heading: Constraints
    guidance: Invariants, formats, checks and promises that must still hold.
    empty: No check or stated rule was found in this code.
  - heading: Upstream Dependencies
    guidance: What this code relies on.
  - heading: Downstream Dependencies
    guidance: What relies on this code.
    empty: Nothing was found in the repository that uses this code.
  - heading: Tests
    guidance: The tests that cover it.
    empty: No test was found that uses this code.
  - heading: Configuration
    guidance: Settings and defaults that affect it.
    empty: No setting was found that affects this code.
  - heading: Prior Art
    guidance: Similar code or earlier changes to learn from.
  - heading: Open Questions
    guidance: What the engineer must decide and why.
    empty: None was found.
  - heading: Next Steps
    guidance: Where to start, as steps.
