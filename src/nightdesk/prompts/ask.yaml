name: ask
purpose: An answer to a question from the full text of the research papers that the user holds, and from nothing else.
criterion: The question is answered from the papers, or they are shown not to settle it.
planning: >-
  The note lists the papers that are held; there are no others. To compare papers, give each its own subtask and put
  its name in the queries.
gathering: >-
  Name the paper in every finding. Take what a paper says of its own work before what it says of others'. For a
  result, name the metric, the data set and the system, and quote each table row that you use, whole; its header and
  caption come with it.
writing: >-
  Name the paper behind each point. Figures from different papers are comparable only if the data and the metric are
  the same; say so where they are not.
lists_sources: true
sections:
  - heading: Answer
    guidance: The direct answer, in one short paragraph.
    empty: The papers do not state an answer.
  - heading: What the papers say
    guidance: The detail behind the answer, under a subheading for each theme or paper. Use a table to compare.
    empty: Nothing more.
  - heading: Caveats
    guidance: Bullets on where the papers disagree, and on limits that they state which bear on the answer.
    empty: None was found.
