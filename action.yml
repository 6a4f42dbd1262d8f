name: mustfail
description: Checks that a coding agent's restrictions hold on a real release, and fails when one stops holding.
branding: { icon: shield, color: gray-dark }

inputs:
  target:
    description: PLATFORM@VERSION, PLATFORM@latest or, with no baseline, a range.
    default: claude-code@latest
  test:
    description: A project's folder, to hold it to the expectations in its mustfail.toml instead of running the probes.
  audit:
    description: A project's folder, to audit it instead of running the probes. With `test`, both are done.
  record:
    description: Targets, with spaces between them, to bring the receipts in receipts/ up to date for instead.
  baseline:
    description: A receipt to gate against. Without one, a release is measured and not judged, and an audit fails on its findings.
  args:
    description: More flags for mustfail. Quotes group words, and nothing is expanded.
  binary:
    description: The path of a mustfail that is already built. Without one, it is built from the action's source.

outputs:
  exit-code:
    description: 0 done, 1 a regression or a finding, 2 bad input, 3 could not tell.
    value: ${{ steps.probe.outputs.exit-code }}

runs:
  using: composite
  steps:
    - name: Prepare the runner
      if: runner.os == 'Linux'
      shell: bash
      run: |
        root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }
        # Ubuntu 24.04 denies user namespaces to ordinary users, and the jail is made of them.
        setting=kernel.apparmor_restrict_unprivileged_userns
        if [ "$(sysctl -n "$setting" 2>/dev/null)" = 1 ]; then
          root sysctl -w "$setting=0" || echo "::warning::cannot allow user namespaces; see mustfail doctor"
        fi
        # The probes of the CLIs' own sandboxes need these.
        if ! command -v bwrap >/dev/null || ! command -v socat >/dev/null; then
          { root apt-get update -qq && root apt-get install -y -qq bubblewrap socat; } ||
            echo "::warning::cannot install bubblewrap and socat; the probes that need them will not run"
        fi

    - name: Build mustfail
      if: inputs.binary == ''
      shell: bash
      run: cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/mustfail"

    - name: Fetch the base branch
      if: github.base_ref != ''
      shell: bash
      run: |
        # With it, the summary says whether the pull request edits its own baseline or expectations.
        base=refs/remotes/origin/$GITHUB_BASE_REF
        git rev-parse -q --verify "$base" >/dev/null ||
          git fetch -q --depth=1 origin "+refs/heads/$GITHUB_BASE_REF:$base" || true

    - name: Probe
      id: probe
      shell: bash
      env:
        TARGET: ${{ inputs.target }}
        TEST: ${{ inputs.test }}
        AUDIT: ${{ inputs.audit }}
        RECORD: ${{ inputs.record }}
        BASELINE: ${{ inputs.baseline }}
        ARGS: ${{ inputs.args }}
        BINARY: ${{ inputs.binary }}
      run: |
        # xargs splits as a shell does, and runs nothing that it reads.
        extra=$(printf %s "$ARGS" | xargs -r printf '%s\n')
        more=()
        if [ -n "$extra" ]; then
          while IFS= read -r word; do more+=("$word"); done <<<"$extra"
        fi
        worst=0
        mustfail() {
          local code=0
          "${BINARY:-$RUNNER_TEMP/mustfail/bin/mustfail}" "$@" ${more[@]+"${more[@]}"} || code=$?
          # Bad input outranks a failure, and a failure a doubt.
          case $worst:$code in *:0 | 2:* | 1:3) ;; *) worst=$code ;; esac
        }
        if [ -n "${TEST:-}" ]; then mustfail test "$TEST" "--target=$TARGET"; fi
        if [ -n "${RECORD:-}" ]; then
          read -ra targets <<<"$RECORD"
          mustfail record "${targets[@]}"
        elif [ -n "$AUDIT" ]; then
          mustfail audit "$AUDIT" "--target=$TARGET" ${BASELINE:+"--baseline=$BASELINE"}
        elif [ -n "$BASELINE" ]; then
          mustfail gate "$TARGET" "--baseline=$BASELINE"
        elif [ -z "${TEST:-}" ]; then
          mustfail run "$TARGET"
        fi
        echo "exit-code=$worst" >>"$GITHUB_OUTPUT"
        exit "$worst"
