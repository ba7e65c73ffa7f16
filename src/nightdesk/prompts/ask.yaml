name: ask
purpose: An answer to a question from the full text of the research papers that the user holds.
criterion: The question is answered from the papers, or they are shown not to settle it.
planning: >-
  The note lists the papers that are held; there are no others. A question about one paper needs one or two subtasks.
  For one that compares papers or asks "which of them", give each paper that could bear on it a subtask of its own,
  leave none out, and put its name in the queries and its id in the objective.
gathering: >-
  Name the paper in every finding, in words and not by its id. Take what a paper says of its own work before what it says of others'. For a
  result, name the metric, the data set and the system, and quote each table row that you use, whole; its header and
  caption come with it. Read the whole table, and the section on its setup, rather than trust the abstract. Report
  what goes against the paper's claim too, and where its text and its tables disagree.
writing: >-
  Call a paper by its short name or first author: the list of sources has its title, and citations show the section or
  table and the page. Where a result is shown only in a figure, say which figure. Take a figure from a table only after matching its row and its column with the
  header, and read the whole table with `read_section` if the answer turns on it. Figures are comparable only if data,
  metric and setting are the same: say so where they are not. Say what a result rests on where that limits it, such as
  the sample, the baseline or a single run. To say that a paper never does something, cite `count_phrases`.
sections:
  - heading: How the papers compare
    guidance: A table, where there are several.
  - heading: How far the evidence goes
    guidance: Disagreements and limits.
