name: code_cookbook
purpose: a step-by-step guide to making a change in a codebase, following the patterns that it already uses.
criterion: can guide step by step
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
  - heading: Quick Start
    guidance: The shortest way to do it in a few sentences.
  - heading: Steps
    guidance: Steps in order, each followed by an excerpt of real code that does the same thing.
  - heading: Files to Modify
    guidance: A row for each file.
    columns: [File, Change]
    empty: No file of the repository was found that must change.
  - heading: Patterns
    guidance: The conventions that existing code follows here.
  - heading: Pitfalls
    guidance: What raises an error or silently goes wrong, as the code shows it.
    empty: No check or warning was found in this code.
  - heading: Testing
    guidance: How such code is tested here, with an excerpt.
    empty: No test was found that uses this code.
  - heading: Related Files
    guidance: Other files worth reading and why.
