#!/usr/bin/env bash
# Fills a folder with every nightly run of this branch, for `gpu-repro history`.
#
# Artifacts expire, so the folder is itself uploaded as `nights-*` and carried from night to night. This takes the
# newest of those, and adds each `run-*` artifact that it lacks: tonight's, and any that came late.
set -euo pipefail

nights=${1:?usage: gather-nights.sh FOLDER}
artifacts=repos/$GITHUB_REPOSITORY/actions/artifacts
archive=$(mktemp)
trap 'rm -f "$archive"' EXIT

# A fork's pull request can upload under any name, from a branch of any name.
listed=$(gh api --paginate "$artifacts?per_page=100" | jq --slurp '
    [.[].artifacts[] | select(
        (.expired | not)
        and .workflow_run.head_branch == env.GITHUB_REF_NAME
        and .workflow_run.head_repository_id == .workflow_run.repository_id
    )] | sort_by(.created_at)')

ids_of() {
    jq --arg start "$1" '.[] | select(.name | startswith($start)) | .id' <<<"$listed"
}

mkdir -p "$nights"

# A failure here must stop the job: to go on would replace the history with a shorter one.
carried=$(ids_of nights- | tail -n 1)
if [ -n "$carried" ]; then
    gh api "$artifacts/$carried/zip" >"$archive"
    unzip -q -o "$archive" -d "$nights"
fi

for id in $(ids_of run-); do
    [ -d "$nights/$id" ] && continue
    if gh api "$artifacts/$id/zip" >"$archive" && unzip -q "$archive" 'night/run/*' -d "$nights/$id"; then
        # A history reads only these two files of a run.
        find "$nights/$id" -type f ! -name run.json ! -name complete.json -delete
    else
        rm -rf "${nights:?}/$id"
        echo "::warning::Artifact $id could not be fetched. The next history tries again."
    fi
done
