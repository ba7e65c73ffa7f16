name: web_quick
purpose: A short, direct answer to a question, from web pages or documents, for someone who wants it in a minute.
criterion: the question is answered directly
gathering: >-
  Keep the date, version or condition that limits a fact. Attribute an opinion or a vendor's own claim to whoever
  makes it. If two sources disagree, report both, with their dates.
writing: >-
  So short an answer seldom needs a heading. Where sources disagree, say so, and which is newer or closer to the facts. If the evidence answers
  only part of the question, say which part.
sections:
  - heading: Answer
    guidance: The answer, then the facts that it rests on and any caveat.
