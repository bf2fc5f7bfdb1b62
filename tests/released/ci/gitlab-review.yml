# Reviews each merge request's risk and lessons. `git reflect init --ci gitlab` wrote it.
#
# For the comment, set the masked variable REFLECTGIT_TOKEN to a project access token with the
# Reporter role and the api scope. Without it, and in a fork, the report is only an artifact.
reflect-review:
  image: python:3.12
  needs: []
  interruptible: true
  inherit:
    default: false
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    DEFAULT_SOURCE: "@SOURCE@"
  before_script:
    # Away from the checkout, so that no file of the merge request can affect it.
    - |
      source="${REFLECTGIT_SOURCE:-${DEFAULT_SOURCE:?set REFLECTGIT_SOURCE to a pip requirement}}"
      tools=$(mktemp -d)
      (cd "$tools" && python -m venv . && bin/pip install --quiet "$source")
      export PATH="$tools/bin:$PATH"
  script:
    - |
      target="refs/remotes/target/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
      from=origin
      if [ "$CI_PROJECT_ID" != "$CI_MERGE_REQUEST_PROJECT_ID" ]; then from="$CI_MERGE_REQUEST_PROJECT_URL"; fi
      git fetch --quiet "$from" "+refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME:$target"
      # With gate = "block", this label acknowledges a change that needs review.
      case ",$CI_MERGE_REQUEST_LABELS," in *,risk-acknowledged,*) set -- --acknowledged ;; *) set -- ;; esac
      rm -f reflect-review.md
      git reflect review "$target..HEAD" --format markdown "$@" > reflect-review.md
    - |
      if [ -n "$REFLECTGIT_TOKEN" ] && [ "$CI_MERGE_REQUEST_SOURCE_PROJECT_ID" = "$CI_MERGE_REQUEST_PROJECT_ID" ]; then
      python -I - <<'END' || echo "The comment could not be posted."
      import itertools, json, os, urllib.request

      def call(path, method="GET", data=None):
          headers = {"PRIVATE-TOKEN": os.environ["REFLECTGIT_TOKEN"], "Content-Type": "application/json"}
          request = urllib.request.Request(os.environ["CI_API_V4_URL"] + path, data, headers, method=method)
          return json.load(urllib.request.urlopen(request, timeout=30))

      notes = "/projects/{CI_MERGE_REQUEST_PROJECT_ID}/merge_requests/{CI_MERGE_REQUEST_IID}/notes".format_map(os.environ)
      body = json.dumps({"body": open("reflect-review.md", encoding="utf-8").read()}).encode()
      me = call("/user")["id"]
      pages = itertools.takewhile(bool, (call(f"{notes}?per_page=100&page={n}") for n in range(1, 100)))
      ours = (n for page in pages for n in page if n["author"]["id"] == me and n["body"].startswith("<!-- reflectgit -->"))
      old = next(ours, None)
      call(f"{notes}/{old['id']}" if old else notes, "PUT" if old else "POST", body)
      END
      fi
    - git reflect review "$target..HEAD" --check "$@"
  artifacts:
    when: always
    expose_as: reflect review
    paths: [reflect-review.md]
