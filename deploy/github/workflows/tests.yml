# An ordinary test job that obeys the list. Merge all of it into your own, the `edited` trigger too.
# It has not yet run on GitHub.
name: tests

on:
  push:
    branches: [main]
  pull_request:
    types: [opened, synchronize, reopened, edited] # an edit may add "Fixes #N"

permissions:
  contents: read

env:
  SOURCE: git+https://github.com/OWNER/flaky-tracker@COMMIT # fill this in
  PYTEST_QUARANTINE_LIST: https://OWNER.github.io/REPO/quarantine.json # and this

jobs:
  test:
    runs-on: ubuntu-latest
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install
        run: pip install . "$SOURCE#subdirectory=pytest-plugin"
      - name: Test
        run: pytest --junit-xml=report.xml
        env:
          # A variable keeps a stranger's text out of the command line.
          PYTEST_QUARANTINE_FIXES: ${{ github.event.pull_request.body }}
      # From these reports the tracker learns of flaky tests that have no issue yet.
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() && github.event_name == 'push' }}
        with:
          name: test-reports-${{ strategy.job-index }}-tests # one name for each leg of a matrix
          overwrite: true
          path: report.xml
