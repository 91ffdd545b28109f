# An ordinary test job that obeys the list. Merge all of it into your own, the triggers too.
# It has not yet run on GitHub.
name: tests

on:
  push:
    branches: [main]
  pull_request:
    types: [opened, synchronize, reopened, edited] # an edit may add "Fixes #N"
  # Only passes in this job's runs of the whole suite can clear a test, so it also runs each night.
  schedule:
    - cron: "41 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  SOURCE: git+https://github.com/OWNER/flaky-tracker@COMMIT # fill this in
  PYTEST_QUARANTINE_LIST: https://OWNER.github.io/REPO/quarantine.json # and this

jobs:
  test:
    strategy:
      fail-fast: false # a cancelled leg uploads no report
      matrix:
        os: [ubuntu-latest]
        python: ["3.13"]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install # replace "." with what your tests need
        run: pip install . "$SOURCE#subdirectory=pytest-plugin"
      - name: Test
        run: pytest --junit-xml=report.xml
        env:
          # Name every key of the matrix here, except a shard's number.
          PYTEST_QUARANTINE_JOB: ${{ github.job }} (${{ matrix.os }}, py${{ matrix.python }})
          # A variable keeps untrusted text out of the command line.
          PYTEST_QUARANTINE_FIXES: ${{ github.event.pull_request.body }}
          PYTEST_QUARANTINE_RUNS: "20" # of each test that the pull request fixes
      # Each leg, shard and attempt needs a name of its own. If a re-run replaced the earlier
      # report, the tracker would never see the failure.
      - name: Upload
        uses: actions/upload-artifact@v6
        if: ${{ !cancelled() && github.event_name != 'pull_request' }}
        with:
          name: test-reports-runattempt${{ github.run_attempt }}-${{ github.job }}-${{ matrix.os }}-py${{ matrix.python }}
          path: report.xml
