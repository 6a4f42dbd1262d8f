use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::basics::text;
use crate::files::PlannedFile;

fn edited(bytes: &[u8], edits: &[Edit]) -> Option<Vec<u8>> {
    let (path, mut layout) = (&edits.first()?.path, Layout::default());
    let file = PlannedFile {
        bytes: bytes.into(),
        mode: 0,
    };
    layout.files.insert(path.clone(), file);
    apply(&mut layout, edits).then(|| layout.files[path].bytes.clone())
}

/// In `text`, `«old¦new»` marks the one change, which is the same with either line ending and in each encoding.
fn check(edit: Edit, text: &str) {
    let parts = Vec::from_iter(text.split(['«', '¦', '»']));
    let sides = [1, 2].map(|at| [parts[0], parts[at], parts[3]].concat());
    let savers: [fn(&String) -> Vec<u8>; 3] = [
        |text| text.clone().into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| {
            let marked = format!("\u{feff}{text}");
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect()
        },
    ];
    for saved in savers {
        let made = edited(&saved(&sides[0]), std::slice::from_ref(&edit)).unwrap();
        assert!(made == saved(&sides[1]), "{:?}", text::decoded(&made));
    }
}

#[test]
fn an_edit_keeps_the_rest_of_its_file() {
    let [json, toml, header] = ["s.json", "s.toml", "s.md"];
    check(
        Edit::remove(json, "/z/0"),
        "{ // é\n\t\"z\": [\n«\t\t1,\n¦»\t\t2\n\t], \"a\":1}",
    );
    check(
        Edit::set(json, "/a~1", 3),
        r#"{"a/": 1, "b":0, "a/": «2¦3»}"#,
    );
    check(Edit::set(json, "/0", "x"), r#"[«1¦"x"», 2]"#);
    check(
        Edit::set(toml, "/t/z", 3),
        "a.x=1 # é\nb=2\na.y=3\n[t]\n# c\nz = «1¦3» # d\ny='a'",
    );
    check(Edit::set(toml, "/t/n", true), "[t]\nz = 1«¦\nn = true\n»");
    check(
        Edit::remove(toml, "/r/0"),
        "b = 1\n«[[r]]\nx = 1\n¦»[[r]]\ny = 2\n",
    );
    check(
        Edit::remove(toml, "/l/1"),
        "l = [\n  'a',\n«  'b',\n¦»  'c',\n]\n",
    );
    let text = "---\nz: a\n«m:\n  - s: 1¦m: [{\"s\":2}]»\na:  'é' # c\n---\nText.";
    check(Edit::set(header, "/m/0/s", 2), text);
    let invalid = "---\n«z: a: b\nm: 1¦m: 2\nz: \"a: b\"»\n---\nText.";
    check(Edit::set(header, "/m", 2), invalid);
    let latin = edited(b"[\"\xe9\", 1]", &[Edit::remove(json, "/1")]).unwrap();
    assert_eq!(text::decoded(&latin), "[\"\u{fffd}\"]");
}

#[test]
fn what_is_added_takes_the_style_of_its_file() {
    let merge = |table| Edit::merge("s.json", table);
    let rule = || merge(json!({ "p": { "l": ["x"] } }));
    for text in [
        "{\n\t\"p\": {\n\t\t\"l\": [\n\n\t\t\t\"a\"«¦,\n\t\t\t\"x\"»\n\n\t\t]\n\t}\n}\n",
        "{\n  \"p\": { \"l\": [\"a\", \"b\"«¦, \"x\"»] }\n}",
        "{\n  \"p\": { \"k\": 1«¦, \"l\": [\"x\"]» }\n}",
        "{\n    \"p\": {\n        \"l\": [«¦\n            \"x\"\n        »]\n    }\n}",
        "{\n  \"z\": 1«¦,\n  \"p\": {\n    \"l\": [\n      \"x\"\n    ]\n  }»\n}",
        "{\"z\":1«¦,\"p\":{\"l\":[\"x\"]}»}",
        "{\"p\": {\"l\": [\n  \"a\"« // é¦, // é\n  \"x\"»\n]}}",
        "{«¦\n  \"p\": {\n    \"l\": [\n      \"x\"\n    ]\n  }\n»}\n",
    ] {
        check(rule(), text);
    }
    check(merge(json!({ "a": 2 })), "{\"a\": «1¦2», \"b\": 1}");
    let swap = |new: &[&str]| {
        let new = Vec::from_iter(new.iter().map(|&text| text.into()));
        Edit::remove("s.json", "/l/9").swapping("a", &new).unwrap()
    };
    check(
        swap(&["x", "y"]),
        "{\"l\": [\n  «\"a\"¦\"x\",\n  \"y\"»,\n  \"b\"\n]}",
    );
    check(swap(&["x"]), r#"{"l": [«"a", "b", "a"¦"x", "b"»]}"#);
    check(swap(&[]), "{\"l\": [\"b\"«, // c\n\"a\"¦ // c\n»]}");
    check(swap(&[]), r#"{"l": [«"a", ¦»"b"]}"#);
    check(swap(&[]), "{\"l\": [«\n  \"a\"\n¦»]}");
}

#[test]
fn an_edit_with_no_place_is_not_made() {
    for (path, text) in [
        ("s.json", "{\"a\": [1]}"),
        ("s.toml", "a = [1]"),
        ("s.md", "---\na: [1]\n---"),
    ] {
        for edit in [
            Edit::remove(path, "/a/1"),
            Edit::remove(path, "/b"),
            Edit::set(path, "/b/c", 1),
        ] {
            assert_eq!(edited(text.as_bytes(), &[edit]), None, "{path}");
        }
    }
}

#[test]
fn a_files_own_keys_win_over_those_that_are_filled_in() {
    let added = json!({ "a": { "kept": true, "added": 2 }, "b": { "c": 3 } });
    let filled = |path: &str, own: &str| {
        let mut layout = Layout::default();
        layout
            .files
            .insert(String::from(path), PlannedFile::text(own));
        fill_in(&mut layout, path, &added);
        text::decoded(&layout.files[path].bytes).into_owned()
    };
    let json = "{ // Mine.\n\"a\": { \"kept\": false }, \"b\": 1 }";
    let json = filled("s.json", json);
    let toml = filled("s.toml", "b = 1 # Mine.\na.kept = false");
    assert!(json.contains("// Mine.") && toml.contains("# Mine."));
    for document in [Document::commented_json(&json), Document::toml(&toml)] {
        let expected = json!({ "a": { "kept": false, "added": 2 }, "b": 1 });
        assert_eq!(document.unwrap().value, expected);
    }
    assert_eq!(filled("s.json", "{,}"), "{,}");
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn taking_back_what_was_added_gives_the_same_bytes(
        items in prop::collection::vec("[a-cé\"\\\\*]{1,4}", 1..5),
        gaps in prop::collection::vec("( |\t|\n|\r\n){0,3}", 12),
        at in 0..4usize,
    ) {
        let (mut gaps, at) = (gaps.iter().cycle(), at % items.len());
        let mut gap = || gaps.next().unwrap();
        let list = Vec::from_iter(items.iter().enumerate().map(|(at, item)| format!("{}{}", gap(), json!(format!("{at}{item}")))));
        let text = format!("{{{}\"z\":{}1.50,{}\"l\":{}[{}{}]{}}}{}", gap(), gap(), gap(), gap(), list.join(","), gap(), gap(), gap());
        let swap = |old: &str, new: &[String]| Edit::remove("s.json", "/l/0").swapping(old, new).unwrap();
        let own = format!("{at}{}", items[at]);
        for (edit, back) in [
            (Edit::merge("s.json", json!({ "l": ["new"] })), swap("new", &[])),
            (Edit::merge("s.json", json!({ "t": { "k": [1] } })), Edit::remove("s.json", "/t")),
            (swap(&own, &["new".into()]), swap("new", std::slice::from_ref(&own))),
        ] {
            let made = edit.applied_to(text.as_bytes()).unwrap();
            prop_assert!(made != text.as_bytes() && serde_json::from_slice::<Value>(&made).is_ok());
            let restored = back.applied_to(&made).unwrap();
            prop_assert_eq!(text::decoded(&restored), &*text);
        }
    }

    #[test]
    fn any_items_can_be_removed_together(goes in prop::collection::vec(any::<bool>(), 1..15), is_toml: bool) {
        let path = if is_toml { "s.toml" } else { "s.json" };
        let file = |stays: &dyn Fn(usize) -> bool| {
            let items = String::from_iter((0..goes.len()).filter(|&at| stays(at)).map(|at| format!("  {at},\n")));
            if is_toml { format!("l = [\n{items}  99\n]\n") } else { format!("{{\"l\": [\n{items}  99\n]}}") }
        };
        let going = (0..goes.len()).filter(|&at| goes[at]).flat_map(|at| [at, at]);
        let edits = Vec::from_iter(going.map(|at| Edit::remove(path, &format!("/l/{at}"))));
        let made = edited(file(&|_| true).as_bytes(), &edits).unwrap_or(file(&|_| true).into());
        prop_assert_eq!(text::decoded(&made), file(&|at| !goes[at]));
    }
}
