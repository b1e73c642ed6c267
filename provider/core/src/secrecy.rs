//! Keeping secrets secret: in the outputs that are read back, and in messages.

use crate::Value;
use crate::shape::{Kind, Role, Shape};

/// `state` with every part secret that is secret in `inputs`, is declared so, or restates one that is.
pub fn carry(shape: &Shape, inputs: &Value, state: &Value) -> Value {
    let mut carried = state.clone();
    match &shape.kind {
        _ if state.is_null() => return carried,
        Kind::Object(object) if !state.is_unknown() => {
            for property in &object.properties {
                let source = if let Role::Mirror(source) = property.role { source } else { property.name };
                let restates_secret = property.held_by.is_some_and(|holder| inputs.at(holder).contains_secret());
                let value = carry(&property.shape, inputs.at(source), state.at(property.name));
                if !value.is_null() {
                    carried.set(property.name, value.secret_if(property.secret || restates_secret));
                }
            }
        }
        Kind::Map { values, .. } if !state.is_unknown() => {
            state.entries().for_each(|(key, value)| carried.set(key, carry(values, inputs.at(key), value)));
        }
        // The service may reorder a list, so one secret item makes all of it secret.
        _ => return carried.secret_if(inputs.contains_secret()),
    }
    carried.secret_if(inputs.secret)
}

/// Takes the secrets of a request out of the messages about it, such as a service's error that quotes one.
#[derive(Clone, Default)]
pub struct Redactor(Vec<String>);

impl Redactor {
    /// Anything shorter would be found inside ordinary words.
    const SHORTEST: usize = 4;

    pub fn learn(&mut self, value: &Value) {
        self.collect(value, false);
        self.0.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        self.0.dedup();
    }

    fn collect(&mut self, value: &Value, within_secret: bool) {
        let secret = within_secret || value.secret;
        let text = value.as_str().map(str::trim).filter(|text| secret && text.len() >= Self::SHORTEST);
        self.0.extend(text.map(str::to_owned));
        value.children().for_each(|child| self.collect(child, secret));
    }

    pub fn redact(&self, message: &str) -> String {
        self.0.iter().fold(message.to_owned(), |message, secret| message.replace(secret, "[secret]"))
    }
}
