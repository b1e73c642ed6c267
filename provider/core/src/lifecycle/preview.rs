//! The outputs of a previewed Create or Update: known wherever they are certain, and explicitly unknown elsewhere.

use super::{ResourceType, Stored};
use crate::shape::{Property, Role, Shape};
use crate::{Client, Context, PathPattern, Result, Value, secrecy};

impl<C: Client> ResourceType<C> {
    pub fn preview_create(&self, wanted: &Value) -> Value {
        self.outputs(wanted, foreseen(&self.shape, wanted))
    }

    /// Refuses what the real Update would refuse, as far as stored state can tell.
    pub async fn preview_update(
        &self,
        cx: &Context<C>,
        id: &str,
        stored: &Stored,
        wanted: &Value,
        ignored: &[PathPattern],
    ) -> Result<Value> {
        stored.ensure_is_at(&cx.bounded(C::place(cx)).await?)?;
        let plan = self.diff(stored, wanted, ignored);
        self.vet(cx, id, &plan, wanted).await?;

        let mut outputs = plan.target;
        forget_followers(&self.shape, wanted, &plan.actual, &mut outputs);
        let changed = plan.changes.iter().map(|change| change.path.property());
        for output in changed.flat_map(self.outputs_changed_by) {
            // An output that the program also sets will be what the program says.
            if wanted.at(output).is_null() {
                outputs.set(output, Value::UNKNOWN);
            }
        }
        if stored.is_being_created() {
            let missing = |property: &&Property| outputs.at(property.name).is_blank() || property.role == Role::Output;
            let foreseen = foreseen(&self.shape, wanted);
            for property in self.shape.properties().iter().filter(missing).collect::<Vec<_>>() {
                outputs.set(property.name, foreseen.at(property.name).clone());
            }
        }
        Ok(self.outputs(wanted, outputs))
    }

    /// Completes a view of the resource to the outputs that a program sees.
    pub(super) fn outputs(&self, inputs: &Value, mut view: Value) -> Value {
        for property in self.shape.properties() {
            match property.role {
                Role::Mirror(source) => view.set(property.name, view.at(source).clone()),
                Role::Option => view.set(property.name, Value::NULL),
                _ => {}
            }
        }
        secrecy::carry(&self.shape, inputs, &view)
    }
}

/// Makes unknown what follows from a sibling that changes, though the program says nothing of it.
fn forget_followers(shape: &Shape, wanted: &Value, actual: &Value, target: &mut Value) {
    for property in shape.properties() {
        let name = property.name;
        let changes = |sibling: &str| target.at(sibling) != actual.at(sibling);
        let is_displaced = wanted.at(name).is_null() && property.conflicts.iter().any(|other| changes(other));
        let is_held = property.is_left_alone(wanted) && property.held_by.is_some_and(changes);
        let is_switched_off = property.is_out_of_effect(wanted) && !property.is_out_of_effect(actual);
        let mut value = target.at(name).clone();
        if is_held || (!value.is_null() && (is_displaced || is_switched_off)) {
            value = Value::UNKNOWN;
        } else if !value.is_null() {
            forget_followers(&property.shape, wanted.at(name), actual.at(name), &mut value);
        }
        target.set(name, value);
    }
}

/// What a new resource will report.
fn foreseen(shape: &Shape, wanted: &Value) -> Value {
    if !shape.is_record() || wanted.is_unknown() || (shape.nullable && wanted.is_null()) {
        return wanted.clone();
    }
    Value::record(shape.properties().iter().map(|property| {
        let value = wanted.at(property.name);
        // The service may or may not report the default of an optional property.
        let is_uncertain =
            value.is_null() && (property.filled || (property.shape.nullable && property.default.is_some()));
        let left_open = !property.is_input() || property.is_left_alone(wanted) || is_uncertain;
        (property.name, if left_open { Value::UNKNOWN } else { foreseen(&property.shape, property.or_default(value)) })
    }))
}
