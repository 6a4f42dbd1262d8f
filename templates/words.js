// Words that mean the same, so that a search in a vendor's words finds a claim in ours.
const SAME_MEANING = [
  ["worker", "subagent", "sub-agent", "child", "teammate"],
  ["spawn", "task", "delegate", "delegation", "nested", "nesting", "spawn_agent"],
  ["main agent", "orchestrator", "parent", "supervisor"],
  ["shell", "bash", "run_shell_command", "exec_command"],
  ["fetch", "webfetch", "web_fetch"],
  ["network", "internet", "egress", "offline"],
  ["write", "write_file", "apply_patch"],
  ["read", "read_file"],
  ["question", "ask the human", "askuserquestion", "ask_user", "request_user_input"],
  ["deny", "denied", "denylist", "blocklist", "disallow", "forbid", "forbidden"],
  ["allow", "allowlist", "whitelist"],
  ["bypass", "yolo", "skip-permissions"],
  ["managed", "enterprise", "admin"],
  ["terminal", "interactive", "tui"],
  ["plugin", "extension"],
  ["delete", "remove"],
];

function isFound(word, text) {
  const forms = [word, word.replace(/s$/, "")].filter((form) => form === word || form.length > 3);
  const others = SAME_MEANING.filter((group) => forms.some((form) => group.includes(form))).flat();
  return [...forms, ...others].some((form) => text.includes(form));
}
