# Runs the learning cycle each week, and puts its proposals on a branch as a pull request.
# `git reflect init --ci github` wrote it. Delete it if you would rather run the cycle by hand.
name: reflect cycle

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions: {}

concurrency: reflect-cycle

jobs:
  cycle:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write
      pull-requests: write
    env:
      BRANCH: reflect/cycle
    steps:
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - name: Install
        env:
          SOURCE: ${{ vars.REFLECTGIT_SOURCE || '@SOURCE@' }}
        run: |
          python -m venv "$RUNNER_TEMP/reflectgit"
          "$RUNNER_TEMP/reflectgit/bin/pip" install --quiet \
            "${SOURCE:?set the repository variable REFLECTGIT_SOURCE to a pip requirement}"
          echo "$RUNNER_TEMP/reflectgit/bin" >> "$GITHUB_PATH"

      - uses: actions/checkout@v5
        with:
          fetch-depth: 0

      - name: Cycle
        run: |
          git reflect cycle --unattended --format markdown > "$RUNNER_TEMP/cycle.md"
          cat "$RUNNER_TEMP/cycle.md" >> "$GITHUB_STEP_SUMMARY"

      # To open the pull request, Actions must be allowed to create them in the repository's settings.
      - name: Propose
        env:
          GH_TOKEN: ${{ github.token }}
          GIT_AUTHOR_NAME: reflectgit
          GIT_AUTHOR_EMAIL: reflectgit@users.noreply.github.com
          GIT_COMMITTER_NAME: reflectgit
          GIT_COMMITTER_EMAIL: reflectgit@users.noreply.github.com
        run: |
          if [ -z "$(git status --porcelain -- .reflect/reports)" ]; then exit 0; fi
          number=$(gh pr list --head "$BRANCH" --json number --jq '.[].number')
          if [ -n "$number" ] && [ "$(git log -1 --format=%cn "origin/$BRANCH")" != reflectgit ]; then
            echo "Someone is working on pull request $number, so it stays as it is."
            exit 0
          fi
          git switch --quiet -C "$BRANCH"
          git reflect commit -m "chore: propose what the learning cycle found"
          git push --force origin "$BRANCH"
          if [ -n "$number" ]; then
            gh pr edit "$number" --body-file "$RUNNER_TEMP/cycle.md"
          else
            gh pr create --head "$BRANCH" --title "Learning cycle" --body-file "$RUNNER_TEMP/cycle.md"
          fi
