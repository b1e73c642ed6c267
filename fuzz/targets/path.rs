//! Property paths. The input is three lines: a pattern of `ignoreChanges`, and JSON for the old and the new value.

#![no_main]

#[allow(dead_code, unused_imports)]
#[path = "../../provider/core/src/value/mod.rs"]
mod value;

use value::{Data, Path, PathPattern, Step, Value};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let mut lines = input.split('\n');
    let text = lines.next().unwrap_or_default();
    reads_back(&Path::default().key("tags").key(text).index(0));

    let Some(pattern) = PathPattern::parse(text) else { return };
    reads_back(&pattern.clone().into_path());
    let mut values = lines.filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok()).map(Value::from);
    if let (Some(old), Some(new)) = (values.next(), values.next()) {
        copies_what_it_names(&pattern, &old, &new);
    }
});

/// The engine parses the paths of a diff, and one that it reads otherwise would point at the wrong thing.
fn reads_back(path: &Path) {
    let (said, written) = (path.writable(), path.writable().to_string());
    assert!(said == *path || path.to_string().contains(r#"\"]"#), "{path} is cut short for no reason");
    assert_eq!(PathPattern::parse(&written).map(PathPattern::into_path).unwrap_or_default(), said, "{written}");
}

fn copies_what_it_names(pattern: &PathPattern, old: &Value, new: &Value) {
    let copied = |target: &Value| {
        let mut target = target.clone();
        pattern.copy(old, &mut target);
        target
    };
    let (path, result) = (pattern.clone().into_path(), copied(new));
    assert_eq!(copied(&result), result, "copying twice differs from copying once");

    if !path.steps().contains(&Step::Key("*".into())) {
        let leads_on = |value: &Value, step: &Step| match (&value.data, step) {
            (Data::Array(items), Step::Index(index)) => *index < items.len(),
            (data, step) => matches!((data, step), (Data::Object(_), Step::Key(_))),
        };
        let mut way = path.ancestors().zip(path.steps());
        if way.all(|(at, step)| leads_on(old.at_path(&at), step) && leads_on(new.at_path(&at), step)) {
            assert_eq!(result.at_path(&path), old.at_path(&path), "an ignored change shows");
        }
        for (key, entry) in new.entries().filter(|(key, _)| *key != path.property()) {
            assert_eq!(result.at(key), entry, "another property has changed");
        }
    }
}
