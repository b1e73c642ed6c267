use proptest::prelude::*;
use serde_json::{Value as Json, json};

use super::*;
use crate::testing::{Machine, any_machine, any_value, checked, seeded, with_each_part_unknown};
use crate::{Shaped, Transition, Value};

const SCOPES: [Scope; 3] = [Scope::Edits, Scope::EditsAndDrift, Scope::Everything];

fn diff(previous: &Value, wanted: &Value, live: &Value, scope: Scope) -> Vec<Change> {
    let shape = Machine::shape();
    let actual = &observed(&shape, live, &[wanted, previous], live);
    changes(&shape, actual, &target(&shape, Sides { previous, wanted, actual }, scope))
}

/// Each change as its path, with `!` for a replacement and `✗` for a refusal.
fn plan(scope: Scope, previous: Json, wanted: Json, live: Json) -> Vec<String> {
    let describe = |change: Change| match change.transition {
        Transition::InPlace => change.path.to_string(),
        Transition::Replace => format!("{}!", change.path),
        Transition::Refused(_) => format!("{}✗", change.path),
    };
    diff(&previous.into(), &wanted.into(), &live.into(), scope).into_iter().map(describe).collect()
}

/// An edit of a resource that is as its program left it.
fn edit(previous: Json, wanted: Json) -> Vec<String> {
    plan(Scope::Edits, previous.clone(), wanted, previous)
}

const NONE: [&str; 0] = [];

#[test]
fn absent_equals_empty_and_the_default() {
    let spelled_out = json!({"min": 1, "groups": [], "tags": {}, "network": {"public": true}, "disks": []});
    assert_eq!(edit(json!({}), spelled_out.clone()), NONE);
    assert_eq!(edit(spelled_out, json!({})), NONE);
}

#[test]
fn a_set_ignores_order_and_a_list_does_not() {
    let previous = json!({"groups": ["a", "b"], "disks": [{"size": 1}, {"size": 2}]});
    let wanted = json!({"groups": ["B", "a"], "disks": [{"size": 2}, {"size": 1}]});
    assert_eq!(edit(previous, wanted), ["disks[0].size", "disks[1].size"]);
}

#[test]
fn a_tag_with_an_empty_value_is_a_tag() {
    assert_eq!(edit(json!({"tags": {"a": "1"}}), json!({"tags": {"a": "1", "x/y": ""}})), ["tags[\"x/y\"]"]);
}

#[test]
fn leaving_out_resets_a_default_and_keeps_what_is_server_chosen() {
    assert_eq!(edit(json!({"min": 2, "level": "2", "key": "k"}), json!({})), ["min"]);
}

#[test]
fn a_value_that_the_service_already_has_is_no_change() {
    assert_eq!(
        plan(Scope::Edits, json!({"min": 2}), json!({"min": 3, "level": "2"}), json!({"min": 3, "level": "2"})),
        NONE
    );
}

#[test]
fn the_transition_is_judged_and_not_the_field() {
    assert_eq!(edit(json!({}), json!({"key": "k"})), ["key"]);
    assert_eq!(edit(json!({"key": "k"}), json!({"key": "l"})), ["key✗"]);
    assert_eq!(edit(json!({"level": "2"}), json!({"level": "1"})), ["level✗"]);
    assert_eq!(edit(json!({"zone": "a", "bootstrap": true}), json!({"zone": "b", "bootstrap": false})), ["zone!"]);
}

#[test]
fn what_others_moved_forward_is_never_moved_back() {
    for scope in SCOPES {
        assert_eq!(plan(scope, json!({"level": "1"}), json!({"level": "1"}), json!({"level": "2"})), NONE);
    }
}

#[test]
fn a_seed_is_sent_only_from_one_value_to_another() {
    let sized = |previous, wanted| {
        plan(Scope::Everything, json!({"size": previous}), json!({"size": wanted}), json!({"size": 9}))
    };
    assert_eq!(sized(Some(3), Some(4)), ["size"]);
    assert_eq!([sized(Some(3), Some(3)), sized(None, Some(3)), sized(Some(3), None)], [NONE; 3]);
}

#[test]
fn members_that_others_added_to_a_shared_set_are_not_seen() {
    let live = json!({"policies": ["ours", "theirs"]});
    assert_eq!(
        plan(Scope::Everything, json!({"policies": ["ours"]}), json!({"policies": ["ours"]}), live.clone()),
        NONE
    );
    assert_eq!(plan(Scope::Edits, json!({"policies": ["ours"]}), json!({}), live), ["policies"]);
}

#[test]
fn an_empty_switch_turns_something_on() {
    assert_eq!(edit(json!({}), json!({"spare": {}})), ["spare"]);
    assert_eq!(plan(Scope::Edits, json!({"spare": {}}), json!({}), json!({"spare": {"size": 20}})), ["spare"]);
}

#[test]
fn drift_that_no_preview_showed_is_put_right_only_where_that_is_harmless() {
    let (program, live) = (json!({"zone": "a", "mode": "FAST"}), json!({"zone": "b", "mode": "SLOW", "min": 5}));
    let plans = SCOPES.map(|scope| plan(scope, program.clone(), program.clone(), live.clone()));
    assert_eq!(plans, [vec![], vec!["min"], vec!["min", "mode"]]);
}

#[test]
fn an_unknown_replaces_only_where_every_change_does() {
    let previous = Value::from(json!({"zone": "a", "key": "k"}));
    let wanted = Value::object([("zone", Value::UNKNOWN), ("key", Value::UNKNOWN)]);
    let found = diff(&previous, &wanted, &previous, Scope::Edits).into_iter().map(|c| (c.transition, c.certain));
    assert_eq!(found.collect::<Vec<_>>(), [(Transition::Replace, false), (Transition::InPlace, false)]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_value_never_differs_from_itself(inputs in any_machine()) {
        let (inputs, _) = checked(&inputs);
        for scope in SCOPES {
            prop_assert_eq!(diff(&inputs, &inputs, &inputs, scope), []);
        }
    }

    #[test]
    fn the_shortest_inputs_for_a_resource_are_valid_and_change_nothing(inputs in any_machine()) {
        let (live, _) = checked(&inputs);
        let (shortest, findings) = checked(&declared(&Machine::shape(), &live));
        prop_assert_eq!(findings.failures, []);
        prop_assert_eq!(diff(&shortest, &shortest, &live, Scope::Everything), []);
    }

    #[test]
    fn an_unknown_never_hides_a_change(previous in any_machine(), wanted in any_machine()) {
        let (previous, _) = checked(&previous);
        let known = diff(&previous, &checked(&wanted).0, &previous, Scope::Edits);
        for blurred in with_each_part_unknown(&wanted) {
            let shown = diff(&previous, &checked(&blurred).0, &previous, Scope::Edits);
            for change in &known {
                prop_assert!(shown.iter().any(|shown| shown.path.overlaps(&change.path)), "{change:?} in {blurred:?}");
            }
        }
    }

    #[test]
    fn the_engine_is_total(previous in any_value(), wanted in any_value(), live in any_value()) {
        for change in diff(&previous, &wanted, &live, Scope::Everything) {
            prop_assert!(change.path.steps().is_empty() || Machine::shape().property(change.path.property()).is_some());
        }
    }
}
