name: web_report
purpose: >-
  A research report from web pages or documents, for someone who must understand a question or act on it, and will
  check the sources.
criterion: the question is answered directly
planning: >-
  Searches are few and cost money, so give each subtask one query, of three to eight words, that names the subject.
  For a comparison, give each side its own subtask. Plan nothing for contrary evidence or limitations, and no
  criterion on them: one more reader is always sent for those.
gathering: >-
  Prefer primary sources, such as official documentation, a study or the people concerned, to reports of them. Keep the
  date, version or condition that limits a fact, and how a figure was measured. Attribute an opinion or a vendor's
  own claim to whoever makes it. A source's advice is a finding too.
writing: >-
  Never pad: with little evidence, write a short report. Do not repeat a key finding under Details.
lists_sources: true
sections:
  - heading: Summary
    guidance: The answer, in one or two short paragraphs that can be read alone.
  - heading: Key findings
    guidance: Up to eight bullets, each one specific fact, the most important first.
    empty: There is nothing to add to the summary.
  - heading: Details
    guidance: >-
      How and why, under a subheading for each theme rather than each source. Use a table to compare things, and an
      excerpt where code or exact wording matters.
    empty: Nothing further was found.
  - heading: Recommendations
    guidance: What the reader should do, and when. Leave it out if the question calls for no action.
    empty: None was drawn from the sources that were read.
  - heading: Contrary evidence
    guidance: Only what speaks against the answer, or where sources disagree, with who says it. A caveat is not that.
    empty: None was found in the sources that were read, which does not show that there is none.
  - heading: Limits and gaps
    guidance: Where the answer stops holding, such as versions, dates, conditions or a thin or interested source.
    empty: The answer rests on the sources listed below, and on no others.
