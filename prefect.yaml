# nightdesk's deployments, for `prefect deploy --all`. `nightdesk up` registers the same ones without this file.
#
#   eval "$(nightdesk env)"                   # or, on a server of your own:
#                                             #   prefect work-pool create nightdesk --type process
#   prefect --no-prompt deploy --all
#   prefect worker start --pool nightdesk     # with your keys in its environment or the project's .env
#
# The build step fills in each desk.* value from the project's folder and its settings.
# Set the schedules, the time zone and the writer in nightdesk.yaml.

name: nightdesk
build:
- nightdesk.deployments.register.prepare_step:
    id: desk
push: []
pull: []
deployments:

# research-code: on demand
- name: '{{ desk.name }}'
  entrypoint: nightdesk.deployments.entrypoints.research_code
  description: Answer a question about the project's code.
  tags:
  - nightdesk
  parameters:
    project: '{{ desk.project }}'
    writer: '{{ desk.writer }}'
    fail_if_deferred: true
  work_pool:
    name: nightdesk
    work_queue_name: '{{ desk.name }}'
    job_variables:
      env:
        PREFECT_FLOWS_HEARTBEAT_FREQUENCY: '30'
        PREFECT_CLIENT_MAX_RETRIES: '7'

# research-web: on demand
- name: '{{ desk.name }}'
  entrypoint: nightdesk.deployments.entrypoints.research_web
  description: Answer a question from the web, or from given sources.
  tags:
  - nightdesk
  parameters:
    project: '{{ desk.project }}'
    writer: '{{ desk.writer }}'
    fail_if_deferred: true
  work_pool:
    name: nightdesk
    work_queue_name: '{{ desk.name }}'
    job_variables:
      env:
        PREFECT_FLOWS_HEARTBEAT_FREQUENCY: '30'
        PREFECT_CLIENT_MAX_RETRIES: '7'

# research-paper: on demand
- name: '{{ desk.name }}'
  entrypoint: nightdesk.deployments.entrypoints.research_paper
  description: Find one paper and summarise it.
  tags:
  - nightdesk
  parameters:
    project: '{{ desk.project }}'
    writer: '{{ desk.writer }}'
    fail_if_deferred: true
  work_pool:
    name: nightdesk
    work_queue_name: '{{ desk.name }}'
    job_variables:
      env:
        PREFECT_FLOWS_HEARTBEAT_FREQUENCY: '30'
        PREFECT_CLIENT_MAX_RETRIES: '7'

# ask-papers: on demand
- name: '{{ desk.name }}'
  entrypoint: nightdesk.deployments.entrypoints.ask_papers
  description: Answer a question from the papers that are held.
  tags:
  - nightdesk
  parameters:
    project: '{{ desk.project }}'
    writer: '{{ desk.writer }}'
    fail_if_deferred: true
  work_pool:
    name: nightdesk
    work_queue_name: '{{ desk.name }}'
    job_variables:
      env:
        PREFECT_FLOWS_HEARTBEAT_FREQUENCY: '30'
        PREFECT_CLIENT_MAX_RETRIES: '7'

# review-papers: on demand
- name: '{{ desk.name }}'
  entrypoint: nightdesk.deployments.entrypoints.review_papers
  description: Compare many papers in a table, with a synthesis.
  tags:
  - nightdesk
  parameters:
    project: '{{ desk.project }}'
    writer: '{{ desk.writer }}'
    fail_if_deferred: true
  work_pool:
    name: nightdesk
    work_queue_name: '{{ desk.name }}'
    job_variables:
      env:
        PREFECT_FLOWS_HEARTBEAT_FREQUENCY: '30'
        PREFECT_CLIENT_MAX_RETRIES: '7'

# follow-up: on demand
- name: '{{ desk.name }}'
  entrypoint: nightdesk.deployments.entrypoints.follow_up
  description: Ask more, starting from a report.
  tags:
  - nightdesk
  parameters:
    project: '{{ desk.project }}'
    writer: '{{ desk.writer }}'
    fail_if_deferred: true
  work_pool:
    name: nightdesk
    work_queue_name: '{{ desk.name }}'
    job_variables:
      env:
        PREFECT_FLOWS_HEARTBEAT_FREQUENCY: '30'
        PREFECT_CLIENT_MAX_RETRIES: '7'

# run-queue: `schedules.queue`, by default 0 1 * * *
- name: '{{ desk.name }}'
  entrypoint: nightdesk.deployments.entrypoints.run_queue
  description: Work through reports/queue.md within the day's budget.
  tags:
  - nightdesk
  parameters:
    project: '{{ desk.project }}'
    writer: '{{ desk.batch_writer }}'
  work_pool:
    name: nightdesk
    work_queue_name: '{{ desk.name }}'
    job_variables:
      env:
        PREFECT_FLOWS_HEARTBEAT_FREQUENCY: '30'
        PREFECT_CLIENT_MAX_RETRIES: '7'
  schedules:
  - slug: queue
    cron: '{{ desk.queue_cron }}'
    timezone: '{{ desk.timezone }}'
    active: '{{ desk.queue_active }}'

# papers-auto: `schedules.papers`, by default 0 3 * * *
- name: '{{ desk.name }}'
  entrypoint: nightdesk.deployments.entrypoints.papers_auto
  description: Summarise the pending papers, most urgent first.
  tags:
  - nightdesk
  parameters:
    project: '{{ desk.project }}'
    writer: '{{ desk.batch_writer }}'
  work_pool:
    name: nightdesk
    work_queue_name: '{{ desk.name }}'
    job_variables:
      env:
        PREFECT_FLOWS_HEARTBEAT_FREQUENCY: '30'
        PREFECT_CLIENT_MAX_RETRIES: '7'
  schedules:
  - slug: papers
    cron: '{{ desk.papers_cron }}'
    timezone: '{{ desk.timezone }}'
    active: '{{ desk.papers_active }}'

# track-questions: `schedules.track`, by default 0 4 * * *
- name: '{{ desk.name }}'
  entrypoint: nightdesk.deployments.entrypoints.track_questions
  description: Check the standing questions that are due.
  tags:
  - nightdesk
  parameters:
    project: '{{ desk.project }}'
    writer: '{{ desk.batch_writer }}'
  work_pool:
    name: nightdesk
    work_queue_name: '{{ desk.name }}'
    job_variables:
      env:
        PREFECT_FLOWS_HEARTBEAT_FREQUENCY: '30'
        PREFECT_CLIENT_MAX_RETRIES: '7'
  schedules:
  - slug: track
    cron: '{{ desk.track_cron }}'
    timezone: '{{ desk.timezone }}'
    active: '{{ desk.track_active }}'

# morning-digest: `schedules.digest`, by default 0 7 * * *
- name: '{{ desk.name }}'
  entrypoint: nightdesk.deployments.entrypoints.morning_digest
  description: Say what finished, failed or waits, and the cost.
  tags:
  - nightdesk
  parameters:
    project: '{{ desk.project }}'
  work_pool:
    name: nightdesk
    work_queue_name: '{{ desk.name }}'
    job_variables:
      env:
        PREFECT_FLOWS_HEARTBEAT_FREQUENCY: '30'
        PREFECT_CLIENT_MAX_RETRIES: '7'
  schedules:
  - slug: digest
    cron: '{{ desk.digest_cron }}'
    timezone: '{{ desk.timezone }}'
    active: '{{ desk.digest_active }}'

# refresh-reports: `schedules.refresh`, by default off
- name: '{{ desk.name }}'
  entrypoint: nightdesk.deployments.entrypoints.refresh_reports
  description: Mend the reports whose sources have changed.
  tags:
  - nightdesk
  parameters:
    project: '{{ desk.project }}'
    writer: '{{ desk.batch_writer }}'
  work_pool:
    name: nightdesk
    work_queue_name: '{{ desk.name }}'
    job_variables:
      env:
        PREFECT_FLOWS_HEARTBEAT_FREQUENCY: '30'
        PREFECT_CLIENT_MAX_RETRIES: '7'
  schedules:
  - slug: refresh
    cron: '{{ desk.refresh_cron }}'
    timezone: '{{ desk.timezone }}'
    active: '{{ desk.refresh_active }}'

# discover-papers: `schedules.discover`, by default 0 5 * * 1
- name: '{{ desk.name }}'
  entrypoint: nightdesk.deployments.entrypoints.discover_papers
  description: Register new papers on the project's topics.
  tags:
  - nightdesk
  parameters:
    project: '{{ desk.project }}'
  work_pool:
    name: nightdesk
    work_queue_name: '{{ desk.name }}'
    job_variables:
      env:
        PREFECT_FLOWS_HEARTBEAT_FREQUENCY: '30'
        PREFECT_CLIENT_MAX_RETRIES: '7'
  schedules:
  - slug: discover
    cron: '{{ desk.discover_cron }}'
    timezone: '{{ desk.timezone }}'
    active: '{{ desk.discover_active }}'
