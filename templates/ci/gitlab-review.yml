# Reviews each merge request's risk and lessons. `git reflect init --ci gitlab` wrote it.
#
# For the comment, set the masked variable REFLECTGIT_TOKEN to a project access token with the
# Reporter role and the api scope. Without it, and in a fork, the report is only an artifact.
# A project that has only branch pipelines also needs it to find the target branch and the labels.
reflect-review:
  # Every pipeline has this stage, and GitLab starts none for it alone. So this job cannot make a
  # merge request pipeline that lacks your tests. With `needs: []`, it still starts at once.
  stage: .post
  image: python:3.12
  needs: []
  interruptible: true
  inherit:
    default: false
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH
  variables:
    GIT_DEPTH: "0"
    DEFAULT_SOURCE: "@SOURCE@"
  before_script:
    # A target branch has nothing to review, but GitLab needs its report to compare others with.
    - |
      rm -f reflect-review.md reflect-comment.md reflect-quality.json
      if [ -z "$CI_MERGE_REQUEST_IID" ] && { [ "$CI_COMMIT_BRANCH" = "$CI_DEFAULT_BRANCH" ] ||
        { [ "$CI_COMMIT_REF_PROTECTED" = true ] && [ -z "$CI_OPEN_MERGE_REQUESTS" ]; }; }; then
        echo '[]' > reflect-quality.json
        exit 0
      fi
    # Away from the checkout, so that no file of the merge request can affect it.
    - |
      source="${REFLECTGIT_SOURCE:-${DEFAULT_SOURCE:?set REFLECTGIT_SOURCE to a pip requirement}}"
      tools=$(mktemp -d)
      (cd "$tools" && python -m venv . && bin/pip install --quiet "$source")
      export PATH="$tools/bin:$PATH"
  script:
    # A branch pipeline is not told about its merge request, so ask.
    - |
      if [ -z "$CI_MERGE_REQUEST_IID" ] && [ -n "$REFLECTGIT_TOKEN" ]; then
      found=$(python -I - <<'END'
      import json, os, shlex, urllib.parse, urllib.request

      query = urllib.parse.urlencode({"state": "opened", "source_branch": os.environ["CI_COMMIT_BRANCH"]})
      url = "{CI_API_V4_URL}/projects/{CI_PROJECT_ID}/merge_requests?".format_map(os.environ) + query
      request = urllib.request.Request(url, headers={"PRIVATE-TOKEN": os.environ["REFLECTGIT_TOKEN"]})
      for each in json.load(urllib.request.urlopen(request, timeout=30)):
          if each["source_project_id"] == each["project_id"]:
              each.update(target_branch_name=each["target_branch"], labels=",".join(each["labels"]))
              for key in ("iid", "project_id", "source_project_id", "target_branch_name", "labels"):
                  print(f"export CI_MERGE_REQUEST_{key.upper()}={shlex.quote(str(each[key]))}")
              break
      END
      ) || echo "The merge request could not be looked up."
      eval "$found"
      fi
    - |
      branch="${CI_MERGE_REQUEST_TARGET_BRANCH_NAME:-$CI_DEFAULT_BRANCH}"
      target="refs/remotes/target/$branch"
      from=origin
      if [ "$CI_PROJECT_ID" != "${CI_MERGE_REQUEST_PROJECT_ID:-$CI_PROJECT_ID}" ]; then from="$CI_MERGE_REQUEST_PROJECT_URL"; fi
      git fetch --quiet "$from" "+refs/heads/$branch:$target"
      # A merge train also holds the merge requests ahead of this one, each reviewed on its own.
      if [ "$CI_MERGE_REQUEST_EVENT_TYPE" = merge_train ]; then
        git reflect review "$target..HEAD" --check --acknowledged
        exit 0
      fi
      # With gate = "block", this label acknowledges a change that needs review.
      case ",$CI_MERGE_REQUEST_LABELS," in *,risk-acknowledged,*) set -- --acknowledged ;; *) set -- ;; esac
      git reflect review "$target..HEAD" --format summary "$@" > reflect-review.md
      git reflect review "$target..HEAD" --format markdown "$@" > reflect-comment.md
      git reflect review "$target..HEAD" --format codequality > reflect-quality.json || rm reflect-quality.json
    - |
      if [ -n "$REFLECTGIT_TOKEN" ] && [ -n "$CI_MERGE_REQUEST_IID" ] &&
        [ "$CI_MERGE_REQUEST_SOURCE_PROJECT_ID" = "$CI_MERGE_REQUEST_PROJECT_ID" ]; then
      python -I - <<'END' || echo "The comment could not be posted."
      import itertools, json, os, urllib.request

      def call(path, method="GET", data=None):
          headers = {"PRIVATE-TOKEN": os.environ["REFLECTGIT_TOKEN"], "Content-Type": "application/json"}
          request = urllib.request.Request(os.environ["CI_API_V4_URL"] + path, data, headers, method=method)
          return json.loads(urllib.request.urlopen(request, timeout=30).read() or "null")

      notes = "/projects/{CI_MERGE_REQUEST_PROJECT_ID}/merge_requests/{CI_MERGE_REQUEST_IID}/notes".format_map(os.environ)
      report = open("reflect-comment.md", encoding="utf-8").read()
      me = call("/user")["id"]
      pages = itertools.takewhile(bool, (call(f"{notes}?per_page=100&page={n}") for n in range(1, 100)))
      ours = (n for page in pages for n in page if n["author"]["id"] == me and n["body"].startswith("<!-- reflectgit -->"))
      old = next(ours, None)
      if report:
          body = json.dumps({"body": report}).encode()
          call(f"{notes}/{old['id']}" if old else notes, "PUT" if old else "POST", body)
      elif old:
          call(f"{notes}/{old['id']}", "DELETE")
      END
      fi
    - git reflect review "$target..HEAD" --check "$@"
  artifacts:
    when: always
    expose_as: reflect review
    paths: [reflect-review.md]
    reports:
      codequality: reflect-quality.json
