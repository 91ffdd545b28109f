# An ordinary test job that obeys the list. Merge all of it into your own, the triggers too.
# It has not yet run on GitHub.
name: tests

on:
  push:
    branches: [main]
  pull_request:
  # Only passes in this job's runs of the whole suite can clear a test, so it also runs each night.
  schedule:
    - cron: "41 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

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
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - uses: OWNER/flaky-tracker/pytest-plugin@COMMIT # fill this in
        id: quarantine
      - name: Install # replace "." with what your tests need
        run: pip install . "$PLUGIN" pytest-timeout pytest-xdist
        env:
          PLUGIN: ${{ steps.quarantine.outputs.plugin }}
      # The tests run in a worker process, so one that crashes or hangs fails alone, and the others
      # still run. faulthandler logs where a test is stuck, and with pytest 9 it can also stop C code.
      - name: Test
        run: >-
          pytest --junit-xml=report.xml -n1 --max-worker-restart=50
          --timeout=600 --timeout-method=thread
          -o faulthandler_timeout=590 -o faulthandler_exit_on_timeout=true
        env:
          # Name every key of the matrix here, except a shard's number.
          PYTEST_QUARANTINE_JOB: ${{ github.job }} (${{ matrix.os }}, py${{ matrix.python }})
          # A variable keeps untrusted text out of the command line.
          PYTEST_QUARANTINE_FIXES: ${{ github.event.pull_request.body }}
          PYTEST_QUARANTINE_RUNS: "20" # of each test that the pull request fixes
      # Each leg, shard and attempt needs a name of its own. If a re-run replaced the earlier
      # report, the tracker would never see the failure.
      - name: Upload
        uses: actions/upload-artifact@v7
        if: ${{ !cancelled() && github.event_name != 'pull_request' }}
        with:
          name: test-reports-runattempt${{ github.run_attempt }}-${{ github.job }}-${{ matrix.os }}-py${{ matrix.python }}
          path: report.xml
