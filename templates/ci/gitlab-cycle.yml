# Runs the learning cycle, and puts its proposals on a branch as a merge request.
# `git reflect init --ci gitlab` wrote it. Delete it if you would rather run the cycle by hand.
#
# Add a weekly pipeline schedule with the variable REFLECTGIT_CYCLE set to 1. Set the masked,
# protected variable REFLECTGIT_PUSH_TOKEN to a project access token with the Developer role and
# the write_repository scope. Without it, the report is only an artifact.
#
# The schedule starts your own jobs too, and GitLab needs at least one of them to run a .post job.
reflect-cycle:
  stage: .post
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
      # A person's commits are never replaced.
      tip=$(git ls-remote origin "refs/heads/$BRANCH" | cut -f 1)
      if [ -n "$tip" ]; then git fetch --quiet origin "refs/heads/$BRANCH"; fi
      names=$(git log --format='%an%n%cn' "HEAD..${tip:-HEAD}")
      if [ -n "$(echo "$names" | grep -vx reflectgit)" ]; then
        echo "Someone has committed to $BRANCH, so it stays as it is. Merge or delete it."
        exit 0
      fi
      git switch --quiet -C "$BRANCH"
      git reflect commit -m "chore: propose what the learning cycle found"
      helper='!f() { echo username=reflectgit; echo "password=$REFLECTGIT_PUSH_TOKEN"; }; f'
      git -c credential.helper= -c "credential.helper=$helper" push --force-with-lease="$BRANCH:$tip" \
        -o merge_request.create -o merge_request.remove_source_branch \
        -o merge_request.title="Learning cycle" "$CI_PROJECT_URL.git" "$BRANCH"
  artifacts:
    when: always
    paths: [reflect-cycle.md]
