# Researches one question and puts the report in the job summary. See docs/ci.md.
name: Research

on:
  workflow_dispatch:
    inputs:
      question:
        description: The question
        required: true
      job:
        description: Research this repository's code, or the web
        type: choice
        options: [code, web]
      writer:
        description: model needs the ANTHROPIC_API_KEY or OPENAI_API_KEY secret; extractive is free
        type: choice
        options: [model, extractive, claude]

permissions:
  contents: read

# One job at a time: each must start from the ledger that the last one saved.
concurrency: nightdesk-ledger

jobs:
  research:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - name: Install nightdesk
        env:
          SOURCE: ${{ vars.NIGHTDESK_SOURCE || '.' }}
          PIP_CONSTRAINT: ${{ vars.NIGHTDESK_CONSTRAINTS || (!vars.NIGHTDESK_SOURCE && 'constraints.txt') || '' }}
        run: python -P -m pip install -- "$SOURCE"

      - name: Restore the ledger
        uses: actions/cache/restore@v5
        with:
          path: ${{ runner.temp }}/nightdesk/ledger.db*
          key: nightdesk-ledger-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: nightdesk-ledger-

      # Inputs reach the shell as variables only. Written into the script, a question would be run as code.
      - name: Research
        timeout-minutes: 30
        env:
          QUESTION: ${{ inputs.question }}
          JOB: ${{ inputs.job }}
          WRITER: ${{ inputs.writer }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          TAVILY_API_KEY: ${{ secrets.TAVILY_API_KEY }}
          NIGHTDESK_DAILY_BUDGET: ${{ vars.NIGHTDESK_DAILY_BUDGET || '5' }}
          NIGHTDESK_LEDGER_URL: ${{ secrets.NIGHTDESK_LEDGER_URL }}
          NIGHTDESK_HOME: ${{ runner.temp }}/nightdesk
        run: nightdesk --json "$JOB" --writer "$WRITER" -- "$QUESTION" > "$RUNNER_TEMP/result.json"

      - name: Publish the report
        if: always()
        run: |
          result="$RUNNER_TEMP/result.json"
          report=$(jq -r '.report // empty' "$result")
          if [ -n "$report" ]; then
            cat "$report" >> "$GITHUB_STEP_SUMMARY"
            mkdir -p "$RUNNER_TEMP/report"
            cp "${report%.md}".* "$RUNNER_TEMP/report/"
          else
            jq -r '"No report:\n\n    \(.status): \(.message | gsub("\\s+"; " "))"' "$result" >> "$GITHUB_STEP_SUMMARY"
          fi

      - name: Keep the report and its evidence
        if: always()
        uses: actions/upload-artifact@v6
        with:
          name: report
          path: ${{ runner.temp }}/report
          if-no-files-found: ignore

      - name: Stop the local server
        if: always()
        env:
          NIGHTDESK_HOME: ${{ runner.temp }}/nightdesk
        run: nightdesk down

      # Also after a failure or a cancellation, which may have spent money too.
      - name: Save the ledger
        if: always()
        uses: actions/cache/save@v5
        with:
          path: ${{ runner.temp }}/nightdesk/ledger.db*
          key: nightdesk-ledger-${{ github.run_id }}-${{ github.run_attempt }}
