# shellcheck shell=bash
# Each step of action.yml and pytest-plugin/action.yml starts by sourcing this file.
# The steps work in a folder of their own, so the job's workspace and environment stay as they are.

mkdir -p "$RUNNER_TEMP/flaky-tracker/database"
cd "$RUNNER_TEMP/flaky-tracker" || exit

repository_url="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
export PATH="$PWD/venv/bin:$PATH"
export TRACKER_REPOS="$GITHUB_REPOSITORY"
export TRACKER_DATABASE_URL="sqlite:///$PWD/database/tracker.db"
export XDG_CACHE_HOME="$PWD/cache"

# Copies a file from a ref of the repository into this folder: download REF FILE
# It is not an error if the ref or the file does not exist, but any other failure is.
# It uses git, because the jobs of a large matrix would use up the API's rate limit.
download() (
  local ref=$1 file=$2 login found
  rm -rf "$file" download.git

  # In the environment, the token stays out of URLs, command lines and files.
  login=$(printf 'x-access-token:%s' "$GITHUB_TOKEN" | base64 | tr -d '\n')
  export GIT_CONFIG_COUNT=1
  export GIT_CONFIG_KEY_0="http.$repository_url.extraHeader"
  export GIT_CONFIG_VALUE_0="Authorization: Basic $login"
  export GIT_HTTP_LOW_SPEED_LIMIT=1 GIT_HTTP_LOW_SPEED_TIME=60 GIT_TERMINAL_PROMPT=0
  export GIT_DIR=download.git

  # `set -e` does not apply if the caller tests the result, so each command checks its own.
  git init --quiet --bare --template= || exit
  git remote add origin "$repository_url" || exit
  if [ "$ref" != HEAD ]; then
    found=$(git ls-remote --heads origin "$ref") || exit
    [ -n "$found" ] || exit 0
  fi
  git fetch --quiet --no-tags --depth=1 --filter=blob:none origin "$ref:refs/wanted" || exit
  found=$(git ls-tree refs/wanted "$file") || exit
  [ -n "$found" ] || exit 0
  git cat-file blob "refs/wanted:$file" > "$file"
)

# A hash of everything that the virtual environment is made from, including the paths in it.
installation_hash() (
  cd "$GITHUB_ACTION_PATH" || exit
  {
    echo "$PYTHON $RUNNER_TEMP"
    find pyproject.toml deploy/constraints.txt jobs tracker -type f -exec sha256sum {} + | sort
  } | sha256sum | cut -c 1-32
)
