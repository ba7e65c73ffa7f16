name: web_quick
purpose: A short, direct answer to a question, from web pages or documents, for someone who wants it in a minute.
criterion: the question is answered directly
gathering: >-
  Keep the date, version or condition that limits a fact. Attribute an opinion or a vendor's own claim to whoever
  makes it.
writing: Use no headings. If the evidence answers only part of the question, give that part and no more.
lists_sources: true
sections:
  - heading: Answer
    guidance: The answer in one short paragraph, then a few bullets with the facts that it rests on and any caveat.
