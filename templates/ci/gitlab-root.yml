include:
  - local: .gitlab/reflect-review.yml
  - local: .gitlab/reflect-cycle.yml

# One pipeline for each push, which holds every job that you add here.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS
      when: never
    - when: always

# These let the two jobs run alone. Delete them once you have jobs of your own.
reflect-review:
  stage: test
reflect-cycle:
  stage: test
