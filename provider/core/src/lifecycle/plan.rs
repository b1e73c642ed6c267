//! Plans: what an edit changes, whether it replaces, and whether it is refused.

use super::notes::InputNotes;
use super::{ResourceType, Stored};
use crate::diff::{Change, Scope, Sides, changes, observed, target};
use crate::shape::{Identity, Role, Transition};
use crate::{Client, Context, Data, Findings, Path, PathPattern, Replaced, Replacement, Result, Value};

pub struct Plan {
    /// The inputs that the resource was last brought in line with.
    pub previous: Value,
    /// The resource as the program sees it.
    pub actual: Value,
    pub target: Value,
    pub changes: Vec<Change>,
    pub replacement: Option<Replacement>,
    /// Whether an operation was cut short, so that Update has work to do whatever the changes are.
    pub unfinished: bool,
}

impl Plan {
    /// The replacement of `live`, if it does not hang on an unknown.
    pub(super) fn certain_replacement(mut self, live: &Value) -> Option<Replaced<Value>> {
        self.changes.retain(|change| change.certain && change.transition == Transition::Replace);
        let order = self.replacement.filter(|_| !self.changes.is_empty())?;
        Some(Replaced { live: live.clone(), order, causes: self.changes })
    }
}

impl<C: Client> ResourceType<C> {
    /// The plan as far as stored state can tell. It asks nothing of the service and cannot fail.
    pub fn diff(&self, stored: &Stored, wanted: &Value, ignored: &[PathPattern]) -> Plan {
        self.plan(stored, &stored.state, wanted, ignored, Scope::Edits)
    }

    pub(super) fn plan(
        &self,
        stored: &Stored,
        live: &Value,
        wanted: &Value,
        ignored: &[PathPattern],
        scope: Scope,
    ) -> Plan {
        let previous = stored.previous();
        let actual = self.observe(stored, live, wanted);
        let mut target = target(&self.shape, Sides { previous, wanted, actual: &actual }, scope);
        ignored.iter().for_each(|pattern| pattern.copy(&actual, &mut target));
        let mut changes = changes(&self.shape, &actual, &target);

        let failed = stored.is_being_created() && self.handlers.has_failed(live);
        if failed {
            // The engine replaces only for a named property.
            changes.push(Change {
                path: Path::default().key("status"),
                transition: Transition::Replace,
                certain: true,
            });
        }
        let permitted = failed || self.guard.is_none_or(|guard| wanted.at(guard).data == Data::Bool(true));
        let replaces = permitted && changes.iter().any(|change| change.transition == Transition::Replace);
        let replacement = replaces.then(|| self.order_of_replacement(&actual, wanted));
        Plan { previous: previous.clone(), actual, target, changes, replacement, unfinished: stored.is_unfinished() }
    }

    /// The resource as it is seen by a program that goes from the stored inputs to `wanted`.
    pub(super) fn observe(&self, stored: &Stored, live: &Value, wanted: &Value) -> Value {
        let adopted = stored.is_imported().then(|| self.as_adopted(wanted));
        observed(&self.shape, live, &[wanted, adopted.as_ref().unwrap_or(stored.previous())], &stored.state)
    }

    /// What stands for the previous inputs of an imported resource. What the import found is not the program's until
    /// the program says so. A remembered property is news, unless it only says where a value that is there came from.
    fn as_adopted(&self, wanted: &Value) -> Value {
        let (mut adopted, properties) = (wanted.clone(), self.shape.properties());
        for property in properties.iter().filter(|property| property.role == Role::Remembered) {
            if properties.iter().all(|other| other.held_by != Some(property.name)) {
                adopted.set(property.name, Value::NULL);
            }
        }
        adopted
    }

    /// The old resource must go first if the new one might have the same identity.
    fn order_of_replacement(&self, actual: &Value, wanted: &Value) -> Replacement {
        let parts = self.shape.properties().iter().filter_map(|property| Some((property.name, property.identity?)));
        let mut differences = parts
            .map(|(name, identity)| match (actual.at(name).as_str(), wanted.at(name).as_str()) {
                (Some(old), Some(new)) if identity == Identity::AnyCase => !old.eq_ignore_ascii_case(new),
                (Some(old), Some(new)) => old != new,
                _ => false,
            })
            .peekable();
        let may_collide = differences.peek().is_some() && !differences.any(|differs| differs);
        if may_collide && InputNotes::of(wanted).generated_name.is_none() {
            Replacement::DeleteFirst
        } else {
            Replacement::CreateFirst
        }
    }

    /// Refuses a plan that cannot be carried out in place, and otherwise tells the user what will come of it.
    pub(super) async fn vet(&self, cx: &Context<C>, id: &str, plan: &Plan, wanted: &Value) -> Result<()> {
        cx.report(&self.judge(plan, wanted)).await?;
        cx.bounded(self.handlers.foresee(cx, id, plan, wanted)).await
    }

    fn judge(&self, plan: &Plan, wanted: &Value) -> Findings {
        let mut findings = Findings::default();
        let noun = self.token.rsplit(':').next().unwrap_or_default();
        let guard = self.guard.filter(|guard| wanted.at(guard).data != Data::Bool(true));
        for Change { path, transition, certain } in &plan.changes {
            match (transition, guard) {
                (Transition::InPlace, _) => {}
                (Transition::Refused(reason), _) => findings.fail(path, reason),
                (Transition::Replace, Some(guard)) if *certain && !wanted.at(guard).is_unknown() => findings.fail(
                    path,
                    format!(
                        "changing this would delete the {noun} and all that is in it, and make a new one. Undo the \
                         edit, or set {guard} to true if that is what you want"
                    ),
                ),
                (Transition::Replace, Some(guard)) => findings.warn(
                    path,
                    format!("is not known yet. If it turns out to change, `up` stops here, unless {guard} is true"),
                ),
                (Transition::Replace, None) => findings.fail(
                    path,
                    format!("the {noun} is not as the stack recorded it, and must be replaced. Run `pulumi refresh`"),
                ),
            }
        }
        if findings.failures.is_empty() {
            self.handlers.judge_edit(plan, wanted, &mut findings);
        }
        findings
    }
}
