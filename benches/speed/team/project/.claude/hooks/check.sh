#!/usr/bin/env bash
call=$(cat)
for pattern in 'helm +upgrade' 'kubectl +delete' 'git +push.* (--force|-f)'; do
  if grep -Eq "$pattern" <<<"$call"; then
    echo "the pipeline does that" >&2
    exit 2
  fi
done
