# Runs the learning cycle, and puts its proposals on a branch as a merge request.
# `git reflect init --ci gitlab` wrote it. Delete it if you would rather run the cycle by hand.
#
# Add a weekly pipeline schedule with the variable REFLECTGIT_CYCLE set to 1. Set the masked,
# protected variable REFLECTGIT_PUSH_TOKEN to a project access token with the Developer role and
# the write_repository scope. Without it, the report is only an artifact.
reflect-cycle:
  image: python:3.12
  needs: []
  inherit:
    default: false
  resource_group: reflect-cycle
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $REFLECTGIT_CYCLE
  variables:
    GIT_DEPTH: "0"
    DEFAULT_SOURCE: "@SOURCE@"
    BRANCH: reflect/cycle
    GIT_AUTHOR_NAME: reflectgit
    GIT_AUTHOR_EMAIL: reflectgit@noreply.invalid
    GIT_COMMITTER_NAME: reflectgit
    GIT_COMMITTER_EMAIL: reflectgit@noreply.invalid
  before_script:
    - |
      source="${REFLECTGIT_SOURCE:-${DEFAULT_SOURCE:?set REFLECTGIT_SOURCE to a pip requirement}}"
      tools=$(mktemp -d)
      (cd "$tools" && python -m venv . && bin/pip install --quiet "$source")
      export PATH="$tools/bin:$PATH"
  script:
    - git reflect cycle --unattended --format markdown > reflect-cycle.md
    - |
      if [ -z "$REFLECTGIT_PUSH_TOKEN" ] || [ -z "$(git status --porcelain -- .reflect/reports)" ]; then exit 0; fi
      if git fetch --quiet origin "$BRANCH" 2>/dev/null && ! git merge-base --is-ancestor FETCH_HEAD HEAD &&
        [ "$(git log -1 --format=%cn FETCH_HEAD)" != reflectgit ]; then
        echo "Someone is working on $BRANCH, so it stays as it is."
        exit 0
      fi
      git switch --quiet -C "$BRANCH"
      git reflect commit -m "chore: propose what the learning cycle found"
      helper='!f() { echo username=reflectgit; echo "password=$REFLECTGIT_PUSH_TOKEN"; }; f'
      git -c credential.helper= -c "credential.helper=$helper" push --force \
        -o merge_request.create -o merge_request.remove_source_branch \
        -o merge_request.title="Learning cycle" "$CI_PROJECT_URL.git" "$BRANCH"
  artifacts:
    when: always
    paths: [reflect-cycle.md]
