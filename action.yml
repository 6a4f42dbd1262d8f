name: mustfail
description: Checks that a coding agent's restrictions hold on a real release, and fails when one stops holding.
branding: { icon: shield, color: gray-dark }

inputs:
  target:
    description: PLATFORM@VERSION, PLATFORM@latest or, with no baseline, a range. `test` takes several, with spaces between them.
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
    description: More flags for each command, so give `test` and `audit` a step each if they write reports. Quotes group words, and nothing is expanded.
  binary:
    description: The path of a mustfail that is already built. Without one, the action takes its own release, or builds its source.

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

    - name: Take the released program
      id: released
      if: inputs.binary == ''
      shell: bash
      env:
        REPOSITORY: ${{ github.action_repository }}
        REF: ${{ github.action_ref }}
      run: |
        case $(uname -sm) in
          'Linux x86_64') target=x86_64-unknown-linux-musl ;;
          'Linux aarch64') target=aarch64-unknown-linux-musl ;;
          'Darwin x86_64') target=x86_64-apple-darwin ;;
          'Darwin arm64') target=aarch64-apple-darwin ;;
          *) exit ;;
        esac
        # Only a version's tag has a release. A branch or a commit is built.
        case $REF in v[0-9]*) ;; *) exit ;; esac
        name=mustfail-${REF#v}-$target
        release=$GITHUB_SERVER_URL/$REPOSITORY/releases/download/$REF
        cd "$(mktemp -d "$RUNNER_TEMP/download.XXXXXX")"
        curl -fsSL --retry 3 -O "$release/$name.tar.gz" || exit 0
        curl -fsSL --retry 3 -O "$release/SHA256SUMS" || exit 0
        if ! grep -qxF "$(shasum -a 256 "$name.tar.gz")" SHA256SUMS; then
          echo "::error::$name.tar.gz does not have the hash that its release lists"
          exit 3
        fi
        mkdir -p "$RUNNER_TEMP/mustfail/bin"
        tar -xzf "$name.tar.gz" -C "$RUNNER_TEMP/mustfail/bin" --strip-components 1 "$name/mustfail"
        echo taken=true >>"$GITHUB_OUTPUT"

    - name: Name the caches
      id: caches
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        source=$(find Cargo.toml Cargo.lock build.rs src probes templates -type f -exec shasum -a 256 {} + |
          LC_ALL=C sort | shasum -a 256 | cut -c1-32)
        {
          # A program that is built here needs this system's C library.
          echo "program=mustfail-program-${ImageOS:-$RUNNER_OS}-$RUNNER_ARCH-$source"
          echo "releases=mustfail-releases-$RUNNER_OS-$RUNNER_ARCH-"
          case $RUNNER_OS in macOS) usual=$HOME/Library/Caches ;; *) usual=${XDG_CACHE_HOME:-$HOME/.cache} ;; esac
          echo "folder=${MUSTFAIL_CACHE:-$usual/mustfail}"
        } >>"$GITHUB_OUTPUT"

    - name: Restore an earlier build
      id: built
      if: inputs.binary == '' && steps.released.outputs.taken != 'true'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/mustfail/bin
        key: ${{ steps.caches.outputs.program }}

    - name: Build mustfail
      id: build
      if: steps.built.outcome == 'success' && steps.built.outputs.cache-hit != 'true'
      shell: bash
      run: |
        # Away from the toolchain, the flags and the target that the user's repository chooses.
        cd "$RUNNER_TEMP"
        unset RUSTUP_TOOLCHAIN RUSTFLAGS CARGO_ENCODED_RUSTFLAGS CARGO_BUILD_TARGET RUSTC_WRAPPER
        toolchain=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")
        if rustup toolchain install "$toolchain" --profile minimal --no-self-update; then
          export RUSTUP_TOOLCHAIN=$toolchain
        else
          echo "::warning::cannot install Rust $toolchain; building with the runner's own"
        fi
        cargo install --locked --force --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/mustfail"

    # Caches are saved by steps of their own, since a job that fails its gate saves none at its end.
    - name: Keep the build
      if: steps.build.outcome == 'success'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/mustfail/bin
        key: ${{ steps.caches.outputs.program }}

    - name: Restore the releases
      id: releases
      if: inputs.record == ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.caches.outputs.folder }}
        key: ${{ steps.caches.outputs.releases }}
        restore-keys: ${{ steps.caches.outputs.releases }}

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
        words=$(mktemp)
        printf '%s\n' "$ARGS" | xargs -r printf '%s\0' >"$words"
        more=()
        while IFS= read -r -d '' word; do more+=("$word"); done <"$words"
        rm "$words"
        worst=0
        mustfail() {
          local code=0
          "${BINARY:-$RUNNER_TEMP/mustfail/bin/mustfail}" "$@" ${more[@]+"${more[@]}"} || code=$?
          # Bad input outranks a failure, and a failure a doubt.
          case $worst:$code in *:0 | 2:* | 1:3) ;; *) worst=$code ;; esac
        }
        if [ -n "${TEST:-}" ]; then
          read -r -d '' -a targets <<<"$TARGET" || true
          mustfail test "$TEST" "${targets[@]/#/--target=}"
        fi
        if [ -n "${RECORD:-}" ]; then
          read -r -d '' -a targets <<<"$RECORD" || true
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

    - name: List the releases
      id: listed
      if: ${{ !cancelled() && steps.releases.outcome == 'success' }}
      shell: bash
      env:
        FOLDER: ${{ steps.caches.outputs.folder }}
        KEY: ${{ steps.caches.outputs.releases }}
      run: |
        cd "$FOLDER" 2>/dev/null || exit 0
        echo "key=$KEY$(find . -maxdepth 3 -type d | LC_ALL=C sort | shasum -a 256 | cut -c1-32)" >>"$GITHUB_OUTPUT"

    - name: Keep the releases
      if: ${{ !cancelled() && steps.listed.outputs.key && steps.listed.outputs.key != steps.releases.outputs.cache-matched-key }}
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.caches.outputs.folder }}
        key: ${{ steps.listed.outputs.key }}
