name: mustfail
description: Checks that a coding agent's restrictions hold on a real release, and fails when one stops holding.
branding: { icon: shield, color: gray-dark }

inputs:
  target:
    description: PLATFORM@VERSION, PLATFORM@latest or, with no baseline, a range.
    default: claude-code@latest
  audit:
    description: A project's folder, to audit it instead of running the probes.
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

    - name: Probe
      id: probe
      shell: bash
      env:
        TARGET: ${{ inputs.target }}
        AUDIT: ${{ inputs.audit }}
        BASELINE: ${{ inputs.baseline }}
        ARGS: ${{ inputs.args }}
        BINARY: ${{ inputs.binary }}
      run: |
        words=(run "$TARGET")
        if [ -n "$BASELINE" ]; then words=(gate "$TARGET" "--baseline=$BASELINE"); fi
        if [ -n "$AUDIT" ]; then words=(audit "$AUDIT" "--target=$TARGET" ${BASELINE:+"--baseline=$BASELINE"}); fi
        # xargs splits as a shell does, and runs nothing that it reads.
        extra=$(printf %s "$ARGS" | xargs -r printf '%s\n')
        if [ -n "$extra" ]; then
          while IFS= read -r word; do words+=("$word"); done <<<"$extra"
        fi
        code=0
        "${BINARY:-$RUNNER_TEMP/mustfail/bin/mustfail}" "${words[@]}" || code=$?
        echo "exit-code=$code" >>"$GITHUB_OUTPUT"
        exit "$code"
