//! The vocabulary of `#[property(...)]` and `#[shape(...)]`. Each method here is a word there.

use std::marker::PhantomData;
use std::sync::Arc;

use super::{ChangeRule, Choice, Format, Identity, Kind, Object, Property, Role, Shape, Shaped, Transition};
use crate::{Diagnostics, Draft, NotYetKnown, RuleResult, Value};

/// Declares a property of type `T` in the struct `P`.
///
/// With no word said, a property is updated in place, leaving it out means its default or nothing, and a change made
/// outside is drift. It is required unless it is an `Option` or a collection, has a default, or is an object that
/// requires nothing itself.
///
/// A word that names another property takes its field, as in `conflicts = launch_template`, and a list names several.
/// A property of a flattened field is named through that, as in `conflicts = machine.ami_id`.
pub struct Declaration<P, T>(Property, PhantomData<(P, T)>);

impl<P: Shaped, T: Shaped> Declaration<P, T> {
    pub fn new(name: &'static str, description: &'static str) -> Self {
        let property = Property {
            name,
            description,
            shape: T::shape(),
            role: Role::Managed,
            required: false,
            secret: false,
            always_reported: false,
            default: None,
            server_chosen: false,
            alternative_to: None,
            on_omit: None,
            auto_name: None,
            refusal: None,
            conflicts: Vec::new(),
            ignored_if: None,
            change: ChangeRule::InPlace,
            rank: None,
            follows: Vec::new(),
            changes_with: Vec::new(),
            changes_with_all_others: false,
            identity: None,
            in_id: false,
            is_unique_id: false,
            may_hold_secrets: false,
        };
        Self(property, PhantomData)
    }

    fn with(mut self, edit: impl FnOnce(&mut Property)) -> Self {
        edit(&mut self.0);
        self
    }
}

/// What it accepts.
impl<P: Shaped, T: Shaped> Declaration<P, T> {
    /// A collection that must be given and cannot be empty.
    pub fn required(self) -> Self {
        self.with(|p| p.required = true)
    }

    /// The form of the value, or of each item of a collection.
    pub fn format(self, format: Format) -> Self {
        self.with(|p| p.shape.element_mut().format = Some(format))
    }

    /// A second spelling of a collection as a whole.
    pub fn also_accepts(self, format: Format) -> Self {
        self.with(|p| p.shape.format = Some(format))
    }

    /// The form of a map's keys.
    pub fn keys(self, format: Format) -> Self {
        self.with(|p| {
            if let Kind::Map { keys, .. } = &mut p.shape.kind {
                *keys = Some(format);
            }
        })
    }

    /// An enum that the service owns. A mistake of case is an error; another unlisted value warns and passes.
    pub fn one_of(self, name: &'static str, values: &'static [&'static str]) -> Self {
        self.with(|p| p.shape.element_mut().kind = Kind::Choice(Choice { name, values, members: &[], open: true }))
    }

    /// An enum that this provider owns. Nothing else passes.
    pub fn only(self, name: &'static str, values: &'static [&'static str]) -> Self {
        self.with(|p| p.shape.element_mut().kind = Kind::Choice(Choice { name, values, members: &[], open: false }))
    }

    /// The names of an enum's members in the SDKs, as pairs of name and value. Values not listed get generated names.
    pub fn members(self, members: &'static [(&'static str, &'static str)]) -> Self {
        self.with(|p| {
            if let Kind::Choice(choice) = &mut p.shape.element_mut().kind {
                choice.members = members;
            }
        })
    }

    /// The inclusive bounds of a number.
    pub fn range(self, min: i64, max: i64) -> Self {
        self.with(|p| p.shape.element_mut().bounds = Some((min, max)))
    }

    pub fn at_least(self, min: i64) -> Self {
        self.range(min, i32::MAX.into())
    }

    pub fn max_items(self, max: i64) -> Self {
        self.with(|p| p.shape.bounds = Some((0, max)))
    }

    /// It cannot be set together with this sibling. Say so on one of the two.
    pub fn conflicts(self, sibling: &'static str) -> Self {
        self.with(|p| p.conflicts.push(sibling))
    }

    /// It is declared only so that a program which sets it gets this advice. Empty and false pass.
    pub fn refused(self, advice: &'static str) -> Self {
        self.with(|p| p.refusal = Some(advice))
    }

    /// It is a secret however it is given.
    pub fn secret(self) -> Self {
        self.with(|p| p.secret = true)
    }

    /// People often keep secrets in it, so it is one wherever no program says, as in an import.
    pub fn may_hold_secrets(self) -> Self {
        self.with(|p| p.may_hold_secrets = true)
    }

    /// It may be part of the resource's ID, which cannot be secret, so a secret value warns. `identity` implies it.
    pub fn in_id(self) -> Self {
        self.with(|p| p.in_id = true)
    }
}

/// When two values mean the same.
impl<P: Shaped, T: Shaped> Declaration<P, T> {
    /// A list whose order and repetitions mean nothing.
    pub fn set(self) -> Self {
        self.with(|p| {
            if let Kind::List(item) = &p.shape.kind {
                p.shape.kind = Kind::Set(item.clone());
            }
        })
    }

    /// A set of objects that this property tells apart. Say it once for each part of the key. An edit of one member
    /// then leaves alone what others have done to the rest.
    pub fn keyed_by(self, key: &'static str) -> Self {
        self.set().with(|p| p.shape.member_keys.push(key))
    }

    /// An optional object that turns something on by being there, so that an empty one is not the same as none.
    pub fn presence_matters(self) -> Self {
        self.with(|p| p.shape.presence_matters = true)
    }

    /// Whether an observed value (the second) gives what an input (the first) asks for.
    pub fn equal(self, satisfied: fn(&T, &T) -> bool) -> Self {
        self.with(|p| p.shape.equal = Some(Arc::new(move |a, b| on_typed(a, b, satisfied).unwrap_or(false))))
    }

    /// It has no effect while `applies` holds of its object, and is then not compared, and `create` must not send it.
    /// Setting it all the same warns that it "has no effect {reason}".
    pub fn ignored_if(self, applies: fn(&Draft<'_, P>) -> Result<bool, NotYetKnown>, reason: &'static str) -> Self {
        self.with(|p| p.ignored_if = Some((Arc::new(move |draft| applies(&draft.typed())), reason)))
    }
}

/// What leaving it out means.
impl<P: Shaped, T: Shaped> Declaration<P, T> {
    /// Leaving it out means this value. A field that is not an `Option` then holds it.
    ///
    /// Beside `server_chosen` it only says what the service usually chooses, so that an import leaves that out.
    pub fn default(self, value: impl Into<Value>) -> Self {
        self.with(|p| p.default = Some(value.into()))
    }

    /// Leaving it out keeps whatever the service has.
    pub fn server_chosen(self) -> Self {
        self.with(|p| p.server_chosen = true)
    }

    /// An `Option` for which the service always reports a value, so that the output is not optional.
    pub fn always_reported(self) -> Self {
        self.with(|p| p.always_reported = true)
    }

    /// This sibling is another way to set it. While that is given, this is only reported, and as secret as that is.
    pub fn alternative_to(self, sibling: &'static str) -> Self {
        self.with(|p| p.alternative_to = Some(sibling))
    }

    /// It is server-chosen, and taking it out of a program warns that this changes nothing, with this advice.
    pub fn on_omit(self, advice: &'static str) -> Self {
        self.server_chosen().with(|p| p.on_omit = Some(advice))
    }

    /// The physical name, generated within this length when left out. The sibling `<name>Prefix` steers that.
    pub fn auto_name(self, max_length: usize) -> Self {
        self.with(|p| p.auto_name = Some(max_length))
    }
}

/// What an edit does.
impl<P: Shaped, T: Shaped> Declaration<P, T> {
    /// Any change, at any depth, needs a new resource.
    pub fn replace(self) -> Self {
        self.with(|p| p.change = ChangeRule::Replace)
    }

    /// It replaces, and is part of what no two resources can share. A replacement that keeps all such parts must
    /// delete first.
    pub fn identity(self) -> Self {
        self.replace().in_id().with(|p| p.identity = Some(Identity::Exact))
    }

    /// As `identity`, for a name that is unique without regard to case.
    pub fn identity_in_any_case(self) -> Self {
        self.replace().in_id().with(|p| p.identity = Some(Identity::AnyCase))
    }

    /// What a change takes depends on the observed value (the first) and the desired one (the second).
    pub fn on_change(self, rule: fn(&T, &T) -> Transition) -> Self {
        let rule = move |a: &Value, b: &Value| on_typed(a, b, rule).unwrap_or(Transition::InPlace);
        self.with(|p| p.change = ChangeRule::Custom(Arc::new(rule)))
    }

    /// Others may move it forward by this ranking. That is reported, and is not drift to be undone.
    pub fn advances(self, rank: fn(&str) -> Option<u32>) -> Self {
        self.with(|p| p.rank = Some(rank))
    }

    /// As `advances`, and an edit that goes back is refused.
    pub fn one_way(self, rank: fn(&str) -> Option<u32>) -> Self {
        self.advances(rank).with(|p| p.change = ChangeRule::OneWay)
    }

    /// For an input, at any depth, that the service works out from this sibling where the program leaves it out. The
    /// preview of a creation, or of an edit of the sibling, leaves it unknown.
    pub fn follows(self, sibling: &'static str) -> Self {
        self.with(|p| p.follows.push(sibling))
    }

    /// For an output that an edit of this sibling may change. Unless the program sets it, the preview leaves it unknown
    /// and the update records it anew. Other outputs stay in state as they are. Top level only.
    pub fn changes_with(self, sibling: &'static str) -> Self {
        self.with(|p| p.changes_with.push(sibling))
    }

    /// As `changes_with`, for every sibling.
    pub fn changes_with_any_edit(self) -> Self {
        self.with(|p| p.changes_with_all_others = true)
    }

    /// As `changes_with`, for every sibling but those named.
    pub fn changes_with_any_edit_but(self, sibling: &'static str) -> Self {
        self.changes_with_any_edit().changes_with(sibling)
    }
}

/// Whose it is.
impl<P: Shaped, T: Shaped> Declaration<P, T> {
    /// The service reports it and a program cannot set it.
    pub fn output(self) -> Self {
        self.with(|p| p.role = Role::Output)
    }

    /// An output that tells the object from an earlier or a later one with the same ID.
    pub fn unique_id(self) -> Self {
        self.output().with(|p| p.is_unique_id = true)
    }

    /// An output that repeats this sibling. Handlers leave it empty.
    pub fn mirrors(self, sibling: &'static str) -> Self {
        self.with(|p| p.role = Role::Mirror(sibling))
    }

    /// It steers what the provider does and is no part of the resource: never a diff, never an output. Top level only.
    pub fn provider_option(self) -> Self {
        self.with(|p| p.role = Role::ProviderOption)
    }

    /// It counts at creation and cannot be read back. A later edit warns and changes nothing.
    pub fn creation_only(self) -> Self {
        self.with(|p| p.role = Role::CreationOnly)
    }

    /// The service does not keep it, so state does: an edit is an update, and there is no drift.
    pub fn state_only(self) -> Self {
        self.with(|p| p.role = Role::StateOnly)
    }

    /// It is sent at creation and when the program changes one value to another. In between it is someone else's.
    pub fn sent_on_change(self) -> Self {
        self.with(|p| p.role = Role::SentOnChange)
    }

    /// A set to which others may add. The resource sees only members that its program lists or listed.
    pub fn shared(self) -> Self {
        self.set().with(|p| p.role = Role::Shared)
    }

    /// As `shared`, for objects that this property tells apart.
    pub fn shared_by(self, key: &'static str) -> Self {
        self.shared().keyed_by(key)
    }
}

fn on_typed<T: Shaped, R>(a: &Value, b: &Value, f: fn(&T, &T) -> R) -> Result<R, NotYetKnown> {
    Ok(f(&T::from_value(a)?, &T::from_value(b)?))
}

/// Declares the object that the struct `T` stands for.
pub struct ObjectDeclaration<T>(Object, PhantomData<T>);

impl<T: Shaped> ObjectDeclaration<T> {
    pub fn new(description: &'static str) -> Self {
        Self(Object { name: None, description, properties: Vec::new(), rules: Vec::new() }, PhantomData)
    }

    /// The type's name in the SDKs, where the resource's name followed by the property's is not wanted.
    pub fn name(mut self, name: &'static str) -> Self {
        self.0.name = Some(name);
        self
    }

    /// A rule over several properties, which Check applies to every such object. It is for a nested object, a component
    /// or the configuration. A resource's own rules go in [`Resource::validate`](crate::Resource::validate).
    pub fn rule(mut self, rule: fn(&Draft<'_, T>) -> RuleResult) -> Self {
        self.0.rules.push(Arc::new(move |draft, _| rule(&draft.typed())));
        self
    }

    /// As `rule`, for one that may also warn.
    pub fn rule_with_warnings(mut self, rule: fn(&Draft<'_, T>, &mut Diagnostics) -> RuleResult) -> Self {
        self.0.rules.push(Arc::new(move |draft, diagnostics| rule(&draft.typed(), diagnostics)));
        self
    }

    pub fn property<F>(mut self, declaration: Declaration<T, F>) -> Self {
        self.0.properties.push(declaration.0);
        self
    }

    /// For a field marked `flatten`, whose properties and rules become this object's own.
    pub fn flatten<F: Shaped>(mut self) -> Self {
        if let Kind::Object(object) = F::shape().kind {
            self.0.properties.extend(object.properties.iter().cloned());
            self.0.rules.extend(object.rules.iter().cloned());
        }
        self
    }

    pub fn finish(self) -> Shape {
        Shape::of(Kind::Object(Arc::new(self.0)))
    }
}
