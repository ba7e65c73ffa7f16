name: paper
purpose: >-
  A faithful summary of one research paper, for engineers who want to know what it shows and whether it should
  change their own project.
criterion: The paper's contribution is shown in its own words.
fixed_outline: true
gathering: >-
  Take findings about this paper's own work, not the work that it cites. For a result, name the metric, the data set
  and the system, give the baseline beside it, and quote each table row that you use, whole; its header and caption
  come with it. A table whose lines do not start with | has lost its columns, so take a figure from it only if the
  prose gives it too. A finding about code quotes the code and says what it does; it makes no claim about the paper.
writing: >-
  Say "the authors" and never "we". Never state as the paper's what it does not say. Take a figure from a table only
  after matching its row and its column with the header. The reader's project is described in the note. Call it "the
  project", since its name is in no evidence; evidence whose source is a file with line numbers is its code.
sections:
  - heading: Executive Summary
    guidance: "One paragraph of two or three sentences: the problem, what the paper does, and its main result."
    empty: Not stated.
  - heading: Core Contribution
    guidance: One paragraph on what is new beside earlier work and why it matters.
    empty: Not stated.
  - heading: Architecture / Methodology
    guidance: >-
      How it works, in steps or bullets, well enough to judge what it would take to build. Where parts pass things to
      each other, add a diagram of three to eight edges.
    empty: Not stated.
  - heading: Key Results
    guidance: >-
      Four to ten rows, the headline first. The metric names what was measured and on what; the result gives the
      paper's figure and its baseline's, each with its name. Include a result that goes against the method, if there
      is one. A result with no figure is given in words.
    columns: [Metric, Result]
    empty: Not stated.
  - heading: Limitations and Future Work
    guidance: Bullets, of those that the authors state. One that you see yourself is an inference, and comes last.
    empty: Not stated.
  - heading: Relevance to {project}
  - heading: Applicable patterns
    level: 3
    guidance: >-
      This and the next two sections say what the paper means for the reader's project, and matter most.
      Two to four bullets, each an inference that names an idea of the
      paper and the function or class of the project where it would go, and cites both, in a mark each. With no code in the evidence,
      go by the project's description. If the paper has little to do with the project, say so in one bullet.
    empty: No place in the project's code was found for the paper's ideas.
  - heading: Implementation considerations
    level: 3
    guidance: Bullets on what adopting it would need or risk, such as data, compute, settings and changes to the code.
    empty: Not stated.
  - heading: Potential value
    level: 3
    guidance: One short paragraph, an inference, on what the project could gain and how far the results carry over.
    empty: Not stated.
