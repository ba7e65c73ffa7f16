name: web_report
purpose: >-
  An answer from web pages or documents, for someone who must understand a question or act on it, and will check the
  sources.
criterion: the question is answered directly
planning: >-
  Only a subtask's first query is sent to a search engine, so make it three to eight words that name the subject. Any
  others are looked up in the pages found. For a comparison, give each side its own subtask.
gathering: >-
  Prefer primary sources, such as official documentation, a study or the people concerned, to reports of them: follow
  the link to one, if it is listed. A passage may leave out the exception that follows it, so read the whole section
  where the answer turns on it. Keep the date, version, default or condition that limits a fact, and how a figure was
  measured. Attribute an opinion or a vendor's own claim to whoever makes it. A source's advice is a finding too. If
  two sources disagree, report both, with their dates.
writing: >-
  Organise by theme, never by source. Where sources disagree, say so, and which is newer or closer to the facts. Say
  that the sources do not mention something only on a search of their text, and name its scope.
sections:
  - heading: Key findings
    guidance: Specific facts that the answer has not given.
  - heading: Details
    guidance: How and why. A table for a comparison.
  - heading: Recommendations
    guidance: What to do, and when.
  - heading: Contrary evidence
    guidance: What speaks against the answer, and who says it.
  - heading: Limits and gaps
    guidance: Versions, dates or conditions where the answer stops holding.
