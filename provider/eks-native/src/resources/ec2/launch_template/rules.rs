//! What is asked of a launch template's properties together.

use provider_core::{Draft, NotYetKnown, Rule, Verdict};

use super::shape::*;
use crate::formats::user_data;

pub fn has_no_parameter(template: &Draft<LaunchTemplate>) -> Result<bool, NotYetKnown> {
    Ok(!template.image_parameter().is_set()?)
}

pub fn text_would_run(template: &Draft<LaunchTemplate>) -> Verdict {
    would_run(&template.user_data(), |text| Some(user_data::bytes_of(text)))
}

pub fn bytes_would_run(template: &Draft<LaunchTemplate>) -> Verdict {
    would_run(&template.user_data_base64(), user_data::decode)
}

fn would_run(data: &Draft<Option<String>>, bytes: fn(&str) -> Option<Vec<u8>>) -> Verdict {
    match data.get()?.as_deref().and_then(bytes).and_then(|bytes| user_data::why_it_would_not_run(&bytes)) {
        Some(cause) => data.warn(format!("Linux will not run this as a script, because {cause}")),
        None => Ok(()),
    }
}

pub fn default_has_one_master(template: &Draft<LaunchTemplate>) -> Verdict {
    template.update_default_version().fail_if(
        template.update_default_version().get()? == Some(true) && template.default_version().is_set()?,
        "cannot be true while defaultVersion names a version; keep one",
    )
}

pub const CREATION: &[Rule<LaunchTemplate>] = &[default_is_the_first_version];

fn default_is_the_first_version(template: &Draft<LaunchTemplate>) -> Verdict {
    let is_later = template.default_version().get()?.is_some_and(|version| version > 1);
    template.default_version().fail_if(is_later, "a new template has only version 1. Set that, or leave this out")
}
