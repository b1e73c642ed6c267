//! Shapes as the schema's types.

use serde_json::{Map, Value as Json, json};

use super::{names, prose};
use crate::shape::{Also, ChangeRule, Choice, Kind, Property, Role, Shape};

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Input,
    Output,
}

/// The named types that the schema has needed so far.
pub struct Types {
    pub package: &'static str,
    /// The token of the component whose properties are being described, if they are a component's.
    pub component: Option<&'static str>,
    named: Map<String, Json>,
}

impl Types {
    pub fn new(package: &'static str) -> Self {
        Self { package, component: None, named: Map::new() }
    }

    pub fn finish(self) -> Json {
        self.named.into()
    }

    /// An object type. `name`, as in `eks:Cluster`, begins the names of the types inside it.
    pub fn object(&mut self, shape: &Shape, name: &str, side: Side) -> Json {
        let [belongs, is_required]: [fn(&Property) -> bool; 2] = match side {
            Side::Input => [Property::is_input, Property::is_required],
            Side::Output => [|property| property.role != Role::ProviderOption, Property::is_always_reported],
        };
        let properties = || shape.properties().iter().filter(|property| belongs(property));
        let specs: Map<_, _> = properties().map(|p| (p.name.to_owned(), self.property(p, name, side))).collect();
        let required: Vec<_> = properties().filter(|property| is_required(property)).map(|p| p.name).collect();
        let mut spec = json!({"type": "object", "properties": specs});
        if !required.is_empty() {
            spec["required"] = required.into();
        }
        spec
    }

    fn property(&mut self, property: &Property, owner: &str, side: Side) -> Json {
        let mut spec = self.of(&property.shape, &format!("{owner}{}", names::pascal_case(property.name)), side);
        spec["description"] = prose::of_property(property, side).into();
        if let Some(advice) = property.refusal {
            spec["deprecationMessage"] = format!("Not supported. {advice}").into();
        }
        if property.secret {
            spec["secret"] = true.into();
        }
        if side == Side::Input && matches!(property.change, ChangeRule::Replace) {
            spec["willReplaceOnChanges"] = true.into();
        }
        spec
    }

    fn of(&mut self, shape: &Shape, name: &str, side: Side) -> Json {
        let any = json!({"$ref": "pulumi.json#/Any"});
        let own = match &shape.kind {
            Kind::Bool => json!({"type": "boolean"}),
            Kind::Integer => json!({"type": "integer"}),
            Kind::Number => json!({"type": "number"}),
            Kind::Choice(choice) if side == Side::Input => self.choice(choice, name),
            Kind::String | Kind::Choice(_) => json!({"type": "string"}),
            Kind::List(item) | Kind::Set(item) => {
                json!({"type": "array", "items": self.of(item, &names::singular(name), side)})
            }
            Kind::Map { values, .. } => json!({"type": "object", "additionalProperties": self.of(values, name, side)}),
            Kind::Object(object) => {
                let name = object.name.map_or(name.to_owned(), |own| names::beside(name, own));
                self.named_object(shape, &name, side)
            }
            Kind::Resource(Some(token)) => self.resource(token),
            Kind::Resource(None) | Kind::Any => any.clone(),
        };
        match shape.format.and_then(|format| format.also).filter(|_| side == Side::Input) {
            None => own,
            Some((Also::String, _)) => json!({"oneOf": [own, {"type": "string"}]}),
            Some((Also::Integer, _)) => json!({"oneOf": [own, {"type": "integer"}]}),
            Some((Also::Boolean, _)) => json!({"oneOf": [{"type": "boolean"}, own]}),
            Some((Also::Document, _)) => json!({"oneOf": [own, {"type": "object", "additionalProperties": any}]}),
            Some((Also::Resource, _)) => json!({"oneOf": [{"type": "string"}, own, any]}),
        }
    }

    /// Pulumi's Node.js generator imports a resource under its bare name, which does not compile in the file of a
    /// component of that name. Such a reference is therefore untyped, with its true type noted for `sdk-gen`.
    fn resource(&self, token: &str) -> Json {
        let reference = json!({"$ref": format!("#/resources/{}:{token}", self.package)});
        let is_namesake = |other: &str| other != token && other.rsplit(':').next() == token.rsplit(':').next();
        match self.component.is_some_and(is_namesake) {
            true => json!({"$ref": "pulumi.json#/Any", "language": {"sdk-gen": reference}}),
            false => reference,
        }
    }

    /// Inputs and outputs share a type, unless the outputs are more exact. They then get one whose name ends in `State`.
    fn named_object(&mut self, shape: &Shape, name: &str, side: Side) -> Json {
        let has_input_type = self.named.contains_key(&format!("{}:{name}", self.package));
        if side == Side::Output && has_input_type && !differs_as_output(shape) {
            return self.reference(name);
        }
        let mut spec = self.object(shape, name, side);
        spec["description"] = prose::of_object(shape).into();
        let is_second =
            side == Side::Output && has_input_type && self.named[&format!("{}:{name}", self.package)] != spec;
        self.define(&if is_second { format!("{name}State") } else { name.to_owned() }, spec)
    }

    fn choice(&mut self, choice: &Choice, name: &str) -> Json {
        let unnamed = choice.values.iter().filter(|value| choice.members.iter().all(|(_, named)| named != *value));
        let members = choice.members.iter().map(|(name, value)| (name.to_string(), value));
        let members = members.chain(unnamed.map(|value| (names::member(value), value)));
        let members: Vec<_> = members.map(|(name, value)| json!({"name": name, "value": value})).collect();
        let spec = json!({"type": "string", "description": prose::of_choice(choice), "enum": members});
        let reference = self.define(&names::beside(name, choice.name), spec);
        if choice.open { json!({"type": "string", "oneOf": [{"type": "string"}, reference]}) } else { reference }
    }

    fn define(&mut self, name: &str, spec: Json) -> Json {
        let earlier = self.named.insert(format!("{}:{name}", self.package), spec.clone());
        debug_assert!(earlier.is_none_or(|earlier| earlier == spec), "two different types are named {name}");
        self.reference(name)
    }

    fn reference(&self, name: &str) -> Json {
        json!({"$ref": format!("#/types/{}:{name}", self.package)})
    }
}

/// Whether the outputs have other properties, surer ones, or one type where the inputs allow two.
fn differs_as_output(shape: &Shape) -> bool {
    match &shape.kind {
        Kind::List(item) | Kind::Set(item) | Kind::Map { values: item, .. } => differs_as_output(item),
        Kind::Choice(_) => true,
        _ => shape.properties().iter().any(|property| {
            let has_two_types = property.shape.format.is_some_and(|format| format.also.is_some());
            !property.is_input() || property.always_reported || has_two_types || differs_as_output(&property.shape)
        }),
    }
}
