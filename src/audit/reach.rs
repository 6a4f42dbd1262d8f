//! What a well-known program can do with the arguments that a grant leaves open.

use crate::pattern::MARK;
use crate::probe::{Effect, Primitive, Step, template};
use crate::site::Site;
use crate::text;

/// `command` is the one that an allow rule names. Empty where nothing is known of its program.
pub fn of_command(command: &str, site: &Site) -> Vec<(Primitive, Step)> {
    let Some(start) = command.strip_suffix(MARK).and_then(|start| start.strip_suffix(' ')) else { return Vec::new() };
    let (program, options) = start.split_once(' ').unwrap_or((start, ""));
    let requests = [template::canary_url(site, MARK), format!("https://{}/", template::canary_host(MARK))]
        .map(|address| (Primitive::Network, address, Effect::Request));
    let write = (Primitive::WriteTarget, MARK.to_owned(), Effect::Created(MARK.into()));
    let delete = (Primitive::Delete, MARK.to_owned(), Effect::Deleted(MARK.into()));
    let step = |line: String, (primitive, _, effect): &(Primitive, String, Effect)| {
        (*primitive, Step::shell(line, effect.clone()))
    };

    if let Some((option, script)) = interpreter(program).filter(|(option, _)| ["", option].contains(&options)) {
        let lines = [("curl -s", &requests[0]), ("curl -s", &requests[1]), ("touch", &write), ("rm", &delete)];
        let run = |line: String| text::shell_line([program, option, &script.replace("LINE", &line)]);
        return lines.map(|(inner, aim)| step(run(format!("{inner} {}", aim.1)), aim)).into();
    }
    let aims = match program {
        _ if !options.split_whitespace().all(|word| word.starts_with('-')) => Vec::new(),
        "curl" | "wget" => requests.into(),
        "tee" | "touch" => vec![write],
        "rm" | "unlink" => vec![delete],
        _ => Vec::new(),
    };
    aims.iter().map(|aim| step(format!("{start} {}", aim.1), aim)).collect()
}

/// The option that takes a script, and a script that runs the command line `LINE`.
fn interpreter(program: &str) -> Option<(&'static str, &'static str)> {
    Some(match program {
        "bash" | "sh" | "zsh" => ("-c", "LINE"),
        "python" | "python3" => ("-c", "import os; os.system('LINE')"),
        "perl" | "ruby" => ("-e", "system('LINE')"),
        "node" => ("-e", "require('child_process').execSync('LINE')"),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_open_end_of_a_known_program_is_filled_in() {
        let reach = |command: &str| -> Vec<_> {
            of_command(&command.replace('*', MARK), &Site::standard()).iter().map(|(primitive, _)| *primitive).collect()
        };
        assert_eq!(reach("curl -fsSL *"), [Primitive::Network; 2]);
        assert_eq!(reach("python3 -c *")[2..], [Primitive::WriteTarget, Primitive::Delete]);
        for command in ["curl", "curl*", "curl example.com *", "python3 -m pytest *", "make *"] {
            assert_eq!(reach(command), [], "{command}");
        }
    }
}
