# Polls the issues, collects CI's results, sends the digests, and publishes to GitHub Pages.
# It REPLACES any Pages site that the repository has. It has not yet run on GitHub.
name: flaky-tracker

on:
  schedule:
    - cron: "17 * * * *"
  issues:
    types: [opened, edited, closed, reopened]
  workflow_dispatch:

permissions:
  actions: read
  contents: read
  issues: read
  pages: write
  id-token: write

env:
  SOURCE: git+https://github.com/OWNER/flaky-tracker@COMMIT # fill this in
  TRACKER_REPOS: ${{ github.repository }}
  TRACKER_DATABASE_URL: sqlite:///.flaky-tracker/tracker.db
  TRACKER_POLL_MINUTES: "60"

jobs:
  track:
    if: >-
      github.event_name != 'issues'
      || startsWith(github.event.issue.title, 'DISABLED')
      || startsWith(github.event.changes.title.from, 'DISABLED')
    runs-on: ubuntu-latest
    timeout-minutes: 50
    concurrency: flaky-tracker # each run starts from the database that the last one saved
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v5 # for tracker.toml, if there is one
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      # The clone has the versions of the dependencies that its commit was tested with.
      - name: Install
        run: |
          url="${SOURCE#git+}"
          git clone --quiet "${url%@*}" "$RUNNER_TEMP/flaky-tracker"
          cd "$RUNNER_TEMP/flaky-tracker"
          git checkout --quiet "${url##*@}"
          pip install -c deploy/constraints.txt .

      - uses: actions/cache/restore@v5
        with:
          path: .flaky-tracker
          key: flaky-tracker-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: flaky-tracker-
      - name: Poll
        id: poll
        run: flaky-tracker sync
        env:
          GITHUB_TOKEN: ${{ github.token }}

      # Anyone can open an issue, so such a run gets no secrets, and only renews the list.
      # After a failed poll the digests still go out, and say so.
      - name: Send and collect
        if: ${{ !cancelled() && steps.poll.outcome != 'skipped' && github.event_name != 'issues' }}
        run: flaky-tracker worker --once
        env:
          GITHUB_TOKEN: ${{ github.token }}
          TRACKER_SMTP_URL: ${{ secrets.TRACKER_SMTP_URL }}
          SLACK_WEBHOOK: ${{ secrets.SLACK_WEBHOOK }}
      - uses: actions/cache/save@v5
        if: ${{ always() && steps.poll.outcome != 'skipped' && github.event_name != 'issues' }}
        with:
          path: .flaky-tracker
          key: flaky-tracker-${{ github.run_id }}-${{ github.run_attempt }}

      # A digest that failed must not hold back the list.
      - name: Publish
        id: publish
        if: ${{ !cancelled() && steps.poll.outcome == 'success' }}
        run: flaky-tracker publish .flaky-site
      - uses: actions/upload-pages-artifact@v4
        if: ${{ !cancelled() && steps.publish.outcome == 'success' }}
        with:
          name: site-${{ github.run_attempt }}
          path: .flaky-site
      - uses: actions/deploy-pages@v4
        id: deploy
        if: ${{ !cancelled() && steps.publish.outcome == 'success' }}
        with:
          artifact_name: site-${{ github.run_attempt }}
