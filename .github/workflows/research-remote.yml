# Has a running desk research one question. The keys, the budget and the report stay on the desk. See docs/ci.md.
name: Research on the desk

on:
  workflow_dispatch:
    inputs:
      question:
        description: The question
        required: true
      job:
        description: Research the project's code, or the web
        type: choice
        options: [code, web]

permissions: {}

jobs:
  research:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - name: Install Prefect
        run: python -m pip install "prefect>=3.9.8,<4"

      # Without --watch the command succeeds even if no worker ever takes the run.
      - name: Research
        env:
          QUESTION: ${{ inputs.question }}
          DEPLOYMENT: research-${{ inputs.job }}/${{ vars.NIGHTDESK_NAME || github.event.repository.name }}
          PREFECT_API_URL: ${{ secrets.PREFECT_API_URL }}
          PREFECT_API_AUTH_STRING: ${{ secrets.PREFECT_API_AUTH_STRING }}
          PREFECT_API_KEY: ${{ secrets.PREFECT_API_KEY }}
        run: |
          parameters=$(jq -n '{question: env.QUESTION}')
          prefect deployment run "$DEPLOYMENT" --params "$parameters" --watch --watch-timeout 2400
