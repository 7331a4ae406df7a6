# Copy this file to .github/workflows/ and set the value under `env`.
name: Project memory

on: pull_request

permissions:
  contents: read
  pull-requests: write # for the comment

concurrency:
  group: project-memory-${{ github.event.pull_request.number }}
  cancel-in-progress: true

env:
  # Where pip finds the tool. Name the extras for languages that your team installs.
  GRAPH_PACKAGE: graph-workbench[languages] @ git+https://github.com/OWNER/graph-workbench@COMMIT

jobs:
  memory:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    env:
      BASE: origin/${{ github.base_ref }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the branch graph-memory, the merge base, and the commits that changed cited code
          persist-credentials: false

      # If you share an export instead of running `graph sync`, add `graph import FILE` here.
      - name: Install the tool
        run: pipx install "$GRAPH_PACKAGE"

      - name: Describe the change
        run: |
          graph units --from "$BASE" --to HEAD --markdown > "$RUNNER_TEMP/units.md"
          cat "$RUNNER_TEMP/units.md" >> "$GITHUB_STEP_SUMMARY"

      - name: Post or update the comment
        # A fork's token is read-only, so its report is only in the job summary.
        if: github.event.pull_request.head.repo.full_name == github.repository
        continue-on-error: true
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          MARKER: <!-- graph units -->
        run: |
          issues="repos/$GITHUB_REPOSITORY/issues"
          body="$RUNNER_TEMP/comment.md"
          { echo "$MARKER"; cat "$RUNNER_TEMP/units.md"; } > "$body"
          id=$(gh api --paginate "$issues/$NUMBER/comments" --jq '.[]
            | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARKER)))
            | .id')
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$issues/comments/${id%%$'\n'*}" --field "body=@$body"
          else
            gh api --silent "$issues/$NUMBER/comments" --field "body=@$body"
          fi

      - name: Fail on claims that this change made stale
        run: graph quality stale-facts --since "$BASE" --fail-on warning
