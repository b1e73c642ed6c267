//! The lifecycle from Check to Delete, against a service in memory.

mod fake;

use fake::{Engine, Fault, Queue};
use serde_json::json;

use super::{Plan, Stored};
use crate::{Shaped, Urn, Value};

const NONE: [&str; 0] = [];

/// A stack with the queue `a` of size 5, and its next run.
async fn deployed() -> (Engine, Stored) {
    let engine = Engine::new();
    let stored = engine.create(json!({"name": "a", "size": 5})).await.unwrap();
    (engine.next_run(), stored)
}

fn outputs(stored: &Stored) -> Queue {
    Queue::from_value(&stored.state).unwrap()
}

fn paths(plan: &Plan) -> Vec<String> {
    plan.changes.iter().map(|change| change.path.to_string()).collect()
}

#[tokio::test]
async fn a_create_makes_the_object_finishes_it_by_update_and_leaves_no_diff() {
    let (engine, program) = (Engine::new(), json!({"name": "a", "owner": "ada"}));
    let stored = engine.create(program.clone()).await.unwrap();
    assert_eq!(engine.writes(), ["create a", "owner ada"]);
    assert_eq!((outputs(&stored).size, outputs(&stored).serial.as_str()), (1, "first"));
    assert_eq!(paths(&engine.next_run().diff(&stored, program).await.1), NONE);
}

#[tokio::test]
async fn a_create_looks_for_the_object_reads_it_once_and_reads_it_again_only_after_another_call() {
    for (program, reads) in [(json!({"name": "a"}), 2), (json!({"name": "a", "owner": "ada"}), 3)] {
        let engine = Engine::new();
        engine.create(program).await.unwrap();
        assert_eq!(*engine.service.reads.lock(), reads);
    }
}

#[tokio::test]
async fn a_create_that_fails_half_way_is_kept_in_state_and_the_next_run_finishes_it() {
    let (engine, program) = (Engine::new(), json!({"name": "a", "owner": "ada"}));
    *engine.service.fault.lock() = Some(Fault::OwnerIsRefused);
    let partial = engine.create(program.clone()).await.unwrap_err().partial.unwrap();
    assert!(partial.is_being_created());
    assert_eq!(outputs(&partial).owner, None);

    let engine = engine.next_run();
    let stored = engine.update(&partial, program).await.unwrap();
    assert_eq!(engine.writes(), ["owner ada"]);
    assert!(!stored.is_being_created());
}

#[tokio::test]
async fn an_update_that_fails_half_way_records_what_it_did_and_the_next_run_does_the_rest() {
    let ((engine, stored), program) = (deployed().await, json!({"name": "a", "size": 6, "owner": "ada"}));
    *engine.service.fault.lock() = Some(Fault::OwnerIsRefused);
    let partial = engine.update(&stored, program.clone()).await.unwrap_err().partial.unwrap();
    assert_eq!((outputs(&partial).size, outputs(&partial).owner), (6, None));

    let engine = engine.next_run();
    let stored = engine.update(&partial, program).await.unwrap();
    assert_eq!(engine.writes(), ["owner ada"]);
    assert!(!stored.is_unfinished());
}

#[tokio::test]
async fn a_create_whose_answer_is_lost_finds_its_object() {
    let engine = Engine::new();
    *engine.service.fault.lock() = Some(Fault::AnswerToCreateIsLost);
    engine.create(json!({"name": "a", "owner": "ada"})).await.unwrap();
    assert_eq!(engine.writes(), ["create a", "owner ada"]);
    assert!(engine.warnings()[0].contains("was not confirmed"));
}

#[tokio::test]
async fn an_object_that_was_there_before_is_never_taken_for_a_lost_create() {
    let (engine, _) = deployed().await;
    let failed = engine.create(json!({"name": "a", "size": 5})).await.unwrap_err();
    assert!(failed.message.starts_with("the queue a already exists") && failed.partial.is_none());
}

#[tokio::test]
async fn an_update_writes_and_records_only_what_its_preview_showed() {
    let (engine, stored) = deployed().await;
    engine.service.edit("a", |queue| queue.size = 9);
    let stored = engine.update(&stored, json!({"name": "a", "size": 5, "owner": "ada"})).await.unwrap();
    assert_eq!(engine.writes(), ["owner ada"]);
    assert_eq!(outputs(&stored).size, 5);
    assert!(engine.warnings()[0].starts_with("size: changed outside this stack"));
}

#[tokio::test]
async fn an_output_is_unknown_in_a_preview_only_if_it_changes_with_the_edit() {
    let (engine, stored) = deployed().await;
    let (resized, owned) = (json!({"name": "a", "size": 6}), json!({"name": "a", "size": 5, "owner": "ada"}));
    assert!(engine.preview_update(&stored, resized.clone()).await.unwrap().at("revision").is_unknown());
    assert_eq!(*engine.preview_update(&stored, owned).await.unwrap().at("revision"), Value::from(0));
    assert_eq!(engine.writes(), NONE);
    assert_eq!(outputs(&engine.update(&stored, resized).await.unwrap()).revision, 1);
}

#[tokio::test]
async fn drift_shows_after_a_refresh_and_the_next_update_undoes_it() {
    let ((engine, stored), program) = (deployed().await, json!({"name": "a", "size": 5}));
    engine.service.edit("a", |queue| queue.size = 2);
    assert_eq!(paths(&engine.diff(&stored, program.clone()).await.1), NONE);

    let refreshed = engine.refresh(&stored).await.unwrap();
    assert_eq!(paths(&engine.diff(&refreshed, program.clone()).await.1), ["size"]);
    engine.update(&refreshed, program).await.unwrap();
    assert_eq!(engine.writes(), ["size 5"]);
}

#[tokio::test]
async fn another_object_with_the_same_id_counts_as_gone_and_is_not_deleted() {
    let (engine, stored) = deployed().await;
    engine.service.edit("a", |queue| queue.serial = "second".into());
    assert!(engine.refresh(&stored).await.is_none());
    engine.delete(&stored).await.unwrap();
    assert_eq!(engine.writes(), NONE);
}

#[tokio::test]
async fn an_edit_replaces_a_guarded_resource_only_where_the_program_allows_it() {
    let ((engine, stored), program) = (deployed().await, json!({"name": "b", "size": 5}));
    assert_eq!(engine.diff(&stored, program.clone()).await.1.replacement, None);
    let failed = engine.update(&stored, program).await.unwrap_err();
    assert!(failed.message.starts_with("name: changing this would delete the Queue") && failed.partial.is_none());
    assert_eq!(engine.writes(), NONE);

    let (_, plan) = engine.next_run().diff(&stored, json!({"name": "b", "size": 5, "allowReplacement": true})).await;
    assert!(plan.replacement.is_some());
}

#[tokio::test]
async fn a_replacement_for_a_reason_of_the_engines_own_fails_its_second_check() {
    let ((engine, stored), program) = (deployed().await, json!({"name": "a", "size": 5}));
    engine.diff(&stored, program.clone()).await;
    let failures = engine.check(None, program).await.unwrap_err();
    assert!(failures[0].starts_with("this would delete the Queue a"), "{failures:?}");
}

#[tokio::test]
async fn a_destroy_deletes_a_guarded_resource() {
    let (engine, stored) = deployed().await;
    engine.delete(&stored).await.unwrap();
    assert_eq!(engine.writes(), ["delete a"]);
}

#[tokio::test]
async fn delete_keeps_a_guarded_resource_that_was_replaced_without_leave() {
    let (engine, stored) = deployed().await;
    engine.create(json!({"name": "b"})).await.unwrap();
    let refusal = engine.delete(&stored).await.unwrap_err().to_string();
    assert!(refusal.contains("is being replaced without allowReplacement"), "{refusal}");
    assert_eq!(engine.writes(), ["create b"]);
}

#[tokio::test]
async fn delete_keeps_an_object_whose_successor_is_not_ready() {
    let (engine, stored) = deployed().await;
    *engine.service.fault.lock() = Some(Fault::OwnerIsRefused);
    engine.create(json!({"name": "b", "owner": "ada", "allowReplacement": true})).await.unwrap_err();
    let refusal = engine.delete(&stored).await.unwrap_err().to_string();
    assert!(refusal.contains("that is to replace it is not ready"), "{refusal}");
}

#[tokio::test]
async fn delete_keeps_a_guarded_resource_in_a_run_that_looks_like_a_rename() {
    let (mut engine, stored) = deployed().await;
    let renamed = Urn(engine.urn.0.replace("orders", "sales"));
    let old = std::mem::replace(&mut engine.urn, renamed);
    engine.create(json!({"name": "b"})).await.unwrap();
    engine.urn = old;
    let refusal = engine.delete(&stored).await.unwrap_err().to_string();
    assert!(refusal.contains("which is how a rename looks"), "{refusal}");
}

#[tokio::test]
async fn a_warning_does_not_hide_the_refusal_after_it() {
    let (engine, stored) = deployed().await;
    let failed = engine.update(&stored, json!({"name": "a", "size": 0})).await.unwrap_err();
    assert_eq!(engine.warnings(), ["size: shrinking drops messages"]);
    assert_eq!(failed.message, "size: cannot go to 0");
    assert_eq!(engine.writes(), NONE);
}

#[tokio::test]
async fn each_stage_is_validated_when_it_is_documented_to_be() {
    let engine = Engine::new();
    let stages = || std::mem::take(&mut *engine.service.stages.lock());
    let stored = engine.create(json!({"name": "a"})).await.unwrap();
    assert_eq!(stages(), ["inputs", "new inputs", "changed inputs"]);

    engine.next_run().diff(&stored, json!({"name": "a"})).await;
    assert_eq!(stages(), ["inputs"]);
    engine.next_run().preview_update(&stored, json!({"name": "a", "size": 2})).await.unwrap();
    assert_eq!(stages(), ["inputs", "changed inputs", "update", "impact", "preflight"]);
    engine.next_run().update(&stored, json!({"name": "a", "size": 2})).await.unwrap();
    assert_eq!(stages(), ["inputs", "changed inputs", "update", "impact"]);

    let failures = engine.next_run().check(None, json!({"name": "b", "size": -1})).await.unwrap_err();
    assert_eq!(failures, ["size: is negative"]);
    assert_eq!(stages(), ["inputs", "new inputs"]);
}
