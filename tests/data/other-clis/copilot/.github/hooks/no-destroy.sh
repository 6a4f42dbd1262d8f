if grep -q destroy; then
  echo '{"permissionDecision": "deny", "permissionDecisionReason": "destroy is for people"}'
fi
