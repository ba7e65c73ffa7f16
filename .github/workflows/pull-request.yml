# Says what a pull request changes, what uses it, which tests cover it and what could break. See docs/code.md.
name: Research a pull request

on: pull_request

permissions:
  contents: read

concurrency:
  group: nightdesk-pull-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  research:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      # This checks out the pull request merged into its base, which is that commit's first parent.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - name: Install nightdesk
        env:
          SOURCE: ${{ vars.NIGHTDESK_SOURCE || '.' }}
        run: python -P -m pip install -- "$SOURCE"

      # Pull requests cannot share a cached ledger, so the daily cap holds only with a ledger in PostgreSQL.
      # Without one, and for a fork, which gets no secrets, the report is the free brief.
      - name: Research
        timeout-minutes: 30
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          NIGHTDESK_DAILY_BUDGET: ${{ vars.NIGHTDESK_DAILY_BUDGET || '5' }}
          NIGHTDESK_LEDGER_URL: ${{ secrets.NIGHTDESK_LEDGER_URL }}
          NIGHTDESK_HOME: ${{ runner.temp }}/nightdesk
        # The report is advice, so having none does not fail the pull request. The summary says why.
        continue-on-error: true
        run: |
          writer=extractive
          if [ -n "$NIGHTDESK_LEDGER_URL" ]; then writer=auto; fi
          nightdesk --json code --diff 'HEAD^1..HEAD' --tier simple --writer "$writer" > "$RUNNER_TEMP/result.json"

      - name: Publish the report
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
        uses: actions/upload-artifact@v5
        with:
          name: report
          path: ${{ runner.temp }}/report
          if-no-files-found: ignore

      - name: Stop the local server
        if: always()
        env:
          NIGHTDESK_HOME: ${{ runner.temp }}/nightdesk
        run: nightdesk down
