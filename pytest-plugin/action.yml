# docs/adopting.md explains how to use this action. It has not yet run on GitHub.
name: flaky-tracker's quarantine list
description: Download the quarantine list, and set PYTEST_QUARANTINE_LIST for the later steps.

inputs:
  branch:
    description: The branch that flaky-tracker publishes to.
    default: flaky-tracker-site

outputs:
  plugin:
    description: The folder of the pytest plugin, for `pip install`.
    value: ${{ steps.download.outputs.plugin }}

runs:
  using: composite
  steps:
    # The variable is set even if there is no list. The plugin then quarantines nothing, but it
    # still adds the job and the commit to the report.
    - name: Download the list
      id: download
      shell: bash
      env:
        GITHUB_TOKEN: ${{ github.token }}
        BRANCH: ${{ inputs.branch }}
      run: |
        source "$GITHUB_ACTION_PATH/../deploy/action.sh"
        if ! download "refs/heads/$BRANCH" quarantine.json; then
          echo "::warning::Cannot download the quarantine list, so every test counts. The job needs the permission 'contents: read'."
        elif [ ! -e quarantine.json ]; then
          echo "::notice::No quarantine list has been published, so every test counts. Run the workflow flaky-tracker."
        fi
        echo "PYTEST_QUARANTINE_LIST=$RUNNER_TEMP/flaky-tracker/quarantine.json" >> "$GITHUB_ENV"
        echo "plugin=$GITHUB_ACTION_PATH" >> "$GITHUB_OUTPUT"
