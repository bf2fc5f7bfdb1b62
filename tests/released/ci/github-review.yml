# Reviews each pull request's risk and lessons. `git reflect init --ci github` wrote it.
name: reflect review

# Never pull_request_target: this way a fork's run has a read-only token and no secrets.
on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]

permissions: {}

concurrency:
  group: reflect-review-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
      pull-requests: write
    env:
      RANGE: ${{ github.event.pull_request.base.sha }}..${{ github.event.pull_request.head.sha }}
      # With gate = "block", this label acknowledges a change that needs review.
      ACKNOWLEDGED: ${{ contains(github.event.pull_request.labels.*.name, 'risk-acknowledged') }}
    steps:
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      # Before the checkout, so that no file of the pull request can affect it.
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
          persist-credentials: false

      - name: Report
        run: |
          flags=()
          if [ "$ACKNOWLEDGED" = true ]; then flags=(--acknowledged); fi
          git reflect review "$RANGE" --format markdown "${flags[@]}" > "$RUNNER_TEMP/review.md"
          cat "$RUNNER_TEMP/review.md" >> "$GITHUB_STEP_SUMMARY"
          git reflect review "$RANGE" --format github --check "${flags[@]}"

      - name: Comment
        if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
        continue-on-error: true
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          test -s "$RUNNER_TEMP/review.md"
          issues="repos/$GITHUB_REPOSITORY/issues"
          ours='.user.login == "github-actions[bot]" and (.body | startswith("<!-- reflectgit -->"))'
          id=$(gh api --paginate "$issues/$NUMBER/comments" --jq ".[] | select($ours) | .id" | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent -X PATCH "$issues/comments/$id" -F "body=@$RUNNER_TEMP/review.md"
          else
            gh api --silent -X POST "$issues/$NUMBER/comments" -F "body=@$RUNNER_TEMP/review.md"
          fi
