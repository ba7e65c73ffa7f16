name: code_understanding
purpose: an explanation of how part of a codebase works and why, for an engineer who is new to it.
criterion: can explain how and why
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
    guidance: The answer in one or two short paragraphs.
  - heading: Architecture
    guidance: A paragraph on how the parts fit, then a diagram of 4 to 10 edges.
  - heading: Components
    guidance: Each main class or function and its job, with an excerpt of the two or three that matter most.
  - heading: Data Flow
    guidance: What happens in order, as steps.
    empty: No path of calls was found.
  - heading: Interfaces
    guidance: What other code calls or configures.
  - heading: Decisions
    guidance: Why it is built this way, where the code or its comments say or show it.
    empty: Nothing was found that says why it is built this way.
  - heading: Dependencies
    guidance: The libraries and other modules that it relies on.
  - heading: File Map
    guidance: A row for each file that matters.
    columns: [File, Role]
