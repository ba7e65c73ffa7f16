# nightdesk's settings for this project. Each is shown with its default: remove the # to change it.
# Keys do not belong here. Put ANTHROPIC_API_KEY, or another provider's key, in the environment or a .env that git ignores.
# The daily budget is the `budget:` line of reports/queue.md.

# writer: auto                      # model, extractive, or auto: a model if its key is set
# lead_model: claude-sonnet-5-6     # plans and writes; also openai:NAME or ollama:NAME
# reader_model: claude-haiku-5-5    # reads the sources

## When `nightdesk up` runs each job: minute, hour, day, month, weekday. `off` turns one off.
# schedules:
#   queue: "0 1 * * *"
#   papers: "0 3 * * *"
#   track: "0 4 * * *"              # standing questions that are due
#   digest: "0 7 * * *"
#   refresh: off
#   discover: "0 5 * * 1"           # once topics or categories are set
# timezone:                         # such as Europe/Berlin; this machine's if empty
# watch: false                      # start at once when a question or a request for a paper is saved
# notify:                           # the Prefect notification block that gets the digest

## Papers
# max_papers_per_session: 5
# paper_cap: $0.30
# analysis_patterns: ["docs/research/analysis/*.md"]
# topics: []
# categories: []                    # arXiv's, such as cs.CL
