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
      # If your required checks do not start on it, close and reopen it.
      - name: Propose
        env:
          GH_TOKEN: ${{ github.token }}
          GIT_AUTHOR_NAME: reflectgit
          GIT_AUTHOR_EMAIL: reflectgit@users.noreply.github.com
          GIT_COMMITTER_NAME: reflectgit
          GIT_COMMITTER_EMAIL: reflectgit@users.noreply.github.com
        run: |
          if [ -z "$(git status --porcelain -- .reflect/reports)" ]; then exit 0; fi
          # A person's commits are never replaced, unless they were squashed or rebased in a merge.
          tip=$(git rev-parse --quiet --verify "refs/remotes/origin/$BRANCH" || true)
          names=$(git log --format='%an%n%cn' "HEAD..${tip:-HEAD}")
          if [ -n "$names" ] && grep -qvx reflectgit <<< "$names"; then
            merged=$(gh pr list --head "$BRANCH" --state merged --json headRefOid --jq '.[].headRefOid')
            if ! grep -qx "$tip" <<< "$merged"; then
              echo "::warning::Someone has committed to $BRANCH, so it stays as it is. Merge or delete it."
              exit 0
            fi
          fi
          git switch --quiet -C "$BRANCH"
          git reflect commit -m "chore: propose what the learning cycle found"
          git push --force-with-lease="$BRANCH:$tip" origin "$BRANCH"
          number=$(gh pr list --head "$BRANCH" --json number,isCrossRepository \
            --jq 'map(select(.isCrossRepository | not))[0].number // empty')
          if [ -n "$number" ]; then
            gh pr edit "$number" --body-file "$RUNNER_TEMP/cycle.md"
          else
            gh pr create --head "$BRANCH" --title "Learning cycle" --body-file "$RUNNER_TEMP/cycle.md"
          fi
