# Publishes the quarantine list. It has not yet run on GitHub.
name: flaky-tracker

on:
  schedule:
    - cron: "17 5,17 * * *"
  issues:
    types: [opened, edited, closed, reopened]
  workflow_dispatch:

permissions:
  actions: read # for the test reports
  contents: write # for the branch flaky-tracker-site
  issues: read # `act` needs write

jobs:
  track:
    # An issue starts a job only if it disables a test, and a member or the tracker opened it.
    if: >-
      github.event_name != 'issues'
      || (startsWith(github.event.issue.title, 'DISABLED')
          || startsWith(github.event.changes.title.from, 'DISABLED'))
      && (contains(fromJSON('["OWNER", "MEMBER", "COLLABORATOR"]'), github.event.issue.author_association)
          || github.event.issue.user.login == 'github-actions[bot]')
    # The runs of issues have a group of their own, so that they never cancel a scheduled run.
    concurrency: flaky-tracker-${{ github.event_name == 'issues' && 'list' || 'full' }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: OWNER/flaky-tracker@COMMIT # fill this in
        # with:
        #   act: open, reopen, update, close
