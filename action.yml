# docs/adopting.md explains how to use this action. It has not yet run on GitHub.
name: flaky-tracker
description: Quarantine flaky tests with issues, and re-enable them when CI's results allow it.

inputs:
  act:
    description: >-
      What the tracker may do to issues: any of open, reopen, update and close, separated by
      commas or spaces. This needs the permission `issues: write`. By default it does nothing.
    default: ""
  branch:
    description: >-
      The branch for the quarantine list and the site. Each run replaces it. A branch that the
      tracker did not make is never changed.
    default: flaky-tracker-site
  pages:
    description: >-
      Set this to true to also deploy the site to GitHub Pages. That replaces any other Pages site
      of the repository, and is usually public even if the repository is private.
    default: "false"

runs:
  using: composite
  steps:
    - uses: actions/setup-python@v7
      id: python
      with:
        python-version: "3.11"
        update-environment: false

    # Only a full run collects, acts and sends digests. Any other run just updates the list, since
    # it could not record what it did: GitHub gives the run of an issue a read-only cache, and the
    # run of another branch a cache of its own.
    - name: Prepare
      id: prepare
      shell: bash
      env:
        GITHUB_TOKEN: ${{ github.token }}
        PYTHON: ${{ steps.python.outputs.python-path }}
        IS_FULL: >-
          ${{ github.event_name == 'schedule' || (github.event_name == 'workflow_dispatch'
          && github.ref_name == github.event.repository.default_branch) }}
      run: |
        source "$GITHUB_ACTION_PATH/deploy/action.sh"
        download HEAD tracker.toml
        installation=$(installation_hash)
        echo "installation=$installation" >> "$GITHUB_OUTPUT"
        echo "full=$IS_FULL" >> "$GITHUB_OUTPUT"

    - uses: actions/cache/restore@v6
      id: installed
      with:
        path: ${{ runner.temp }}/flaky-tracker/venv
        key: flaky-tracker-venv-${{ steps.prepare.outputs.installation }}
    - name: Install
      if: steps.installed.outputs.cache-hit != 'true'
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        source "$GITHUB_ACTION_PATH/deploy/action.sh"
        "$PYTHON" -m venv venv
        cd "$GITHUB_ACTION_PATH"
        pip install -c deploy/constraints.txt --quiet ".[apprise]"
    - uses: actions/cache/save@v6
      if: steps.installed.outputs.cache-hit != 'true' && steps.prepare.outputs.full == 'true'
      with:
        path: ${{ runner.temp }}/flaky-tracker/venv
        key: flaky-tracker-venv-${{ steps.prepare.outputs.installation }}

    # A cache entry cannot be replaced, so each run saves a new one, and restores the newest.
    - uses: actions/cache/restore@v6
      id: database
      with:
        path: ${{ runner.temp }}/flaky-tracker/database
        key: flaky-tracker-database-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: flaky-tracker-database-

    # From here on, a step that fails makes the run fail, but the later steps still run.
    - name: Poll
      id: poll
      shell: bash
      env:
        GITHUB_TOKEN: ${{ github.token }}
      run: |
        source "$GITHUB_ACTION_PATH/deploy/action.sh"
        flaky-tracker sync

    # The time limits leave room for publishing. The next run continues where a step was stopped.
    - name: Collect
      if: ${{ !cancelled() && steps.database.outcome == 'success' && steps.prepare.outputs.full == 'true' }}
      shell: bash
      env:
        GITHUB_TOKEN: ${{ github.token }}
      run: |
        source "$GITHUB_ACTION_PATH/deploy/action.sh"
        timeout 15m flaky-tracker collect

    - name: Act
      if: ${{ !cancelled() && steps.database.outcome == 'success' && steps.prepare.outputs.full == 'true' }}
      shell: bash
      env:
        GITHUB_TOKEN: ${{ github.token }}
        ACT: ${{ inputs.act }}
      run: |
        source "$GITHUB_ACTION_PATH/deploy/action.sh"
        read -r -a actions <<< "${ACT//[,$'\n']/ }"
        if [ "${#actions[@]}" -gt 0 ]; then
          timeout 5m flaky-tracker act --apply "${actions[@]/#/--do=}"
        fi

    # This also polls again, so the list is current however long the steps above took.
    - name: Send digests
      if: ${{ !cancelled() && steps.database.outcome == 'success' && steps.prepare.outputs.full == 'true' }}
      shell: bash
      env:
        GITHUB_TOKEN: ${{ github.token }}
      run: |
        source "$GITHUB_ACTION_PATH/deploy/action.sh"
        timeout 5m flaky-tracker worker --once --no-collect

    - uses: actions/cache/save@v6
      if: always() && steps.database.outcome == 'success' && steps.prepare.outputs.full == 'true'
      with:
        path: ${{ runner.temp }}/flaky-tracker/database
        key: flaky-tracker-database-${{ github.run_id }}-${{ github.run_attempt }}

    - name: Publish
      id: publish
      if: ${{ !cancelled() && steps.database.outcome == 'success' }}
      shell: bash
      env:
        GITHUB_TOKEN: ${{ github.token }}
        BRANCH: ${{ inputs.branch }}
      run: |
        source "$GITHUB_ACTION_PATH/deploy/action.sh"
        flaky-tracker publish site --push="$repository_url" --branch="$BRANCH"

    # After a failed poll the site may be older than the one on Pages.
    - uses: actions/upload-pages-artifact@v5
      id: upload
      if: ${{ !cancelled() && inputs.pages == 'true' && steps.poll.outcome == 'success' && steps.publish.outcome == 'success' }}
      with:
        name: flaky-tracker-site-${{ github.run_attempt }}
        path: ${{ runner.temp }}/flaky-tracker/site
    - uses: actions/deploy-pages@v5
      if: ${{ !cancelled() && steps.upload.outcome == 'success' }}
      with:
        artifact_name: flaky-tracker-site-${{ github.run_attempt }}
