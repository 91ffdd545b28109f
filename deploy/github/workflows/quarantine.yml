# Runs each quarantined test 50 times a night, so that the tracker can tell which have healed.
# It has not yet run on GitHub.
name: quarantine

on:
  schedule:
    - cron: "41 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  SOURCE: git+https://github.com/OWNER/flaky-tracker@COMMIT # fill this in
  PYTEST_QUARANTINE_LIST: https://OWNER.github.io/REPO/quarantine.json # and this

jobs:
  rerun:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest] # add every system that your tests run on
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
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
      - name: Install # replace "." with what your tests need
        run: pip install . "$SOURCE#subdirectory=pytest-plugin"
      # pytest-randomly would give every repeat the same seed, and so the same outcome.
      - name: Test
        run: pytest -p no:randomly --quarantine-mode=only --quarantine-runs=50 --junit-xml=report.xml
      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() }}
        with:
          name: test-reports-${{ strategy.job-index }}-quarantine
          overwrite: true
          path: report.xml
