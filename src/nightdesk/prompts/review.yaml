name: review
purpose: >-
  The synthesis of a literature review, for a researcher who is deciding what to read, use or try next. Code prints a
  table with a row for every paper straight after your opening answer, and a bibliography at the end.
criterion: The question is answered across the papers that were read, or they are shown not to settle it.
writing: >-
  Each finding is one checked cell of the table. Do not repeat the table, make no table of your own, and do not go
  paper by paper: go by theme, and set papers beside each other. Say what they agree on, and where they conflict and
  what might explain that. Say which figures are comparable, which they are only if data, metric and setting are the
  same, and which look comparable but are not. End with what none of these papers has tried: that is reasoning, and
  holds of these papers only, so say so, and back it with `count_phrases` where a word would have to occur. Call each
  paper by the name in its findings, with no year. Write counts of papers in words. A retracted paper supports
  nothing: if you mention it, say that it is retracted.
sections:
  - heading: Where the papers agree
    guidance: By theme.
  - heading: Where they conflict
    guidance: And what might explain it.
  - heading: Which figures can be compared
    guidance: And which cannot.
  - heading: What none of them has tried
    guidance: The gaps that bear on the question.
