//! The user's launch flags, as the CLI takes them.

use serde_json::Value;

use crate::config::{Document, EntryRole, Reader, flags, key_table};

/// The flags that take a value. Any other is a switch, so a word after it is the prompt.
const WITH_VALUE: &str = "-a --ask-for-approval -c --config -C --cd -m --model -p --profile -s --sandbox --add-dir \
                          --disable --enable";

pub fn read(reader: &mut Reader, given: &[String]) {
    let about_output = ["--color", "-o", "--output-last-message", "--output-schema"];
    let own = flags::without(given, &about_output, &["--json", "--skip-git-repo-check"]);
    for (flag, values) in flags::grouped(&own) {
        let takes_value = WITH_VALUE.split(' ').any(|name| name == flag);
        let value = values.into_iter().next().filter(|_| takes_value);
        let document = Document::of(value.clone().map_or(true.into(), Value::from));
        match &*flag {
            "--add-dir" => {
                key_table::grant_folder(reader, &flags::place(), &flag, &document.root())
            }
            _ => drop(reader.add(&flags::place(), EntryRole::Other, &flag, &document.root())),
        }
        // `codex exec` has no prompts, and no flag for them.
        let is_taken =
            !reader.sources.unattended || !["-a", "--ask-for-approval"].contains(&&*flag);
        let words = Vec::from_iter([flag].into_iter().chain(value));
        if is_taken {
            reader.snapshot.launch_flags.extend(words.clone());
        }
        reader.snapshot.flags.extend(words);
    }
}
