//! How large the inputs of one request may be. The limits bound the time and the stack that any of them takes.

use super::{Data, Value};

/// Lists and objects inside one another. Protobuf's decoder stops at 32, and state and components add a few.
pub const DEPTH: usize = 24;
/// Sets are compared item by item.
const ITEMS: usize = 1_000;
const ENTRIES: usize = 5_000;
const VALUES: usize = 100_000;
const TEXT_BYTES: usize = 2 * 1024 * 1024;

/// Fails for inputs past a limit. The reason names only the property, since keys below it may be secret.
pub fn admit(inputs: &Value) -> Result<(), String> {
    let mut used = Used::default();
    inputs.entries().try_for_each(|(key, value)| {
        used.text_bytes += key.len();
        used.add(value, DEPTH).map_err(|reason| format!("{key:.100}: {reason}"))
    })
}

#[derive(Default)]
struct Used {
    values: usize,
    text_bytes: usize,
}

impl Used {
    fn add(&mut self, value: &Value, levels_left: usize) -> Result<(), String> {
        self.values += 1;
        self.text_bytes +=
            value.as_str().map_or(0, str::len) + value.entries().map(|(key, _)| key.len()).sum::<usize>();
        match &value.data {
            _ if self.values > VALUES => Err(format!("takes the inputs past the limit of {VALUES} values in all")),
            _ if self.text_bytes > TEXT_BYTES => {
                Err(format!("takes the inputs past the limit of {} MiB of text in all", TEXT_BYTES >> 20))
            }
            Data::Array(_) | Data::Object(_) if levels_left == 0 => {
                Err(format!("is nested deeper than the limit of {DEPTH} levels"))
            }
            Data::Array(items) if items.len() > ITEMS => {
                Err(format!("has a list of {} items, and the limit is {ITEMS}", items.len()))
            }
            Data::Object(entries) if entries.len() > ENTRIES => {
                Err(format!("has a map of {} entries, and the limit is {ENTRIES}", entries.len()))
            }
            _ => value.children().try_for_each(|child| self.add(child, levels_left.saturating_sub(1))),
        }
    }
}
