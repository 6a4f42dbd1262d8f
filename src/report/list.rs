//! Lists that fit a screen. The receipt has them whole.

const SHOWN: usize = 12;

/// "a, b and 3 more"
pub fn in_short(names: &[impl AsRef<str>]) -> String {
    let shown = if names.len() > SHOWN + 2 {
        &names[..SHOWN]
    } else {
        names
    };
    let list = Vec::from_iter(
        shown
            .iter()
            .map(|name| crate::basics::text::clip(name.as_ref(), 80)),
    )
    .join(", ");
    match names.len() - shown.len() {
        0 => list,
        more => format!("{list} and {more} more"),
    }
}
