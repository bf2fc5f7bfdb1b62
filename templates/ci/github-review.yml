# Reviews each pull request's risk and lessons. `git reflect init --ci github` wrote it.
name: reflect review

# Never pull_request_target: this way a fork's run has a read-only token and no secrets.
on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  merge_group:

permissions: {}

concurrency:
  group: reflect-review-${{ github.event.pull_request.number || github.ref }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
      pull-requests: write
      security-events: write
    env:
      RANGE: >-
        ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}..${{
        github.event.pull_request.head.sha || github.event.merge_group.head_sha }}
      # With gate = "block", this label acknowledges a change that needs review. A merge queue has
      # no labels, and takes only pull requests that have passed the required checks.
      ACKNOWLEDGED: >-
        ${{ github.event_name == 'merge_group' ||
        contains(github.event.pull_request.labels.*.name, 'risk-acknowledged') }}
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
          # Only a finished report gets this name, since an empty one removes the comment.
          git reflect review "$RANGE" --format markdown "${flags[@]}" > "$RUNNER_TEMP/review.part"
          mv "$RUNNER_TEMP/review.part" "$RUNNER_TEMP/review.md"
          git reflect review "$RANGE" --format summary "${flags[@]}" >> "$GITHUB_STEP_SUMMARY"
          git reflect review "$RANGE" --format github --check "${flags[@]}"

      - name: Comment
        if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
        continue-on-error: true
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          test -e "$RUNNER_TEMP/review.md"
          issues="repos/$GITHUB_REPOSITORY/issues"
          ours='.user.login == "github-actions[bot]" and (.body | startswith("<!-- reflectgit -->"))'
          id=$(gh api --paginate "$issues/$NUMBER/comments" --jq ".[] | select($ours) | .id" | tail -n 1)
          if [ ! -s "$RUNNER_TEMP/review.md" ]; then
            if [ -n "$id" ]; then gh api --silent -X DELETE "$issues/comments/$id"; fi
          elif [ -n "$id" ]; then
            gh api --silent -X PATCH "$issues/comments/$id" -F "body=@$RUNNER_TEMP/review.md"
          else
            gh api --silent -X POST "$issues/$NUMBER/comments" -F "body=@$RUNNER_TEMP/review.md"
          fi

      # Delete this step, and security-events above, to keep the findings out of code scanning.
      - name: Code scanning
        if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          TIP: ${{ github.event.pull_request.head.sha }}
        run: |
          set -o pipefail
          if ! git reflect review "$RANGE" --format sarif | gzip | base64 -w 0 > "$RUNNER_TEMP/sarif"; then
            echo "There are no findings to upload: the review failed, or this version has no SARIF."
          elif ! gh api --silent -X POST "repos/$GITHUB_REPOSITORY/code-scanning/sarifs" \
            -f "commit_sha=$TIP" -f "ref=refs/pull/$NUMBER/head" -F "sarif=@$RUNNER_TEMP/sarif"; then
            echo "Code scanning did not take the findings. It may be off in this repository."
          fi
