//! Whether an image exists, and whether instances can boot it.

use aws_sdk_ec2::types::InstanceTypeInfo;
use provider_core::{Diagnostics, Draft, NotYetKnown, RuleError, RuleResult};

use super::{answer, warn_of_missing};
use crate::aws::{self, Context, Outcome, ToAws, describe, list_once};
use crate::formats::listed;
use crate::resources::ec2::launch_template::{LaunchTemplate, LaunchTemplateFields, parameter_in};

pub enum Image {
    /// One that EKS chooses, by its `amiType`.
    OfType(String),
    /// What a launch template has as its `imageId`.
    Named(String),
    /// The one whose ID is in this SSM parameter.
    InParameter(String),
}

impl Image {
    pub fn of(template: &Draft<LaunchTemplate>) -> Result<Self, NotYetKnown> {
        match template.image_parameter().get()? {
            Some(parameter) => Ok(Self::InParameter(parameter)),
            None => template.image_id().get()?.map(Self::Named).ok_or(NotYetKnown),
        }
    }

    /// No message names the image, which may be a secret of the template's.
    async fn architecture<T>(
        self,
        cx: &Context,
        subject: &Draft<'_, T>,
        diagnostics: &mut Diagnostics,
    ) -> Result<String, RuleError> {
        let id = match self {
            Self::OfType(kind) if kind.contains("ARM_64") => return Ok("arm64".into()),
            Self::OfType(kind) if kind.contains("x86_64") => return Ok("x86_64".into()),
            Self::OfType(_) => return Err(NotYetKnown.into()),
            Self::InParameter(parameter) => value_of(cx, subject, &parameter, diagnostics).await?,
            Self::Named(id) => match parameter_in(&id) {
                Some(parameter) => value_of(cx, subject, parameter, diagnostics).await?,
                None => id,
            },
        };
        let image = answer(cx, "the image", describe::image(cx, &id).await).await?;
        let region = &cx.region;
        subject
            .fail_if(image.is_none(), format!("the image does not exist in {region}. Each region has its own IDs"))?;
        Ok(image.and_then(|image| image.architecture).ok_or(NotYetKnown)?.to_string())
    }
}

async fn value_of<T>(
    cx: &Context,
    subject: &Draft<'_, T>,
    parameter: &str,
    diagnostics: &mut Diagnostics,
) -> Result<String, RuleError> {
    let value = answer(cx, "the image's parameter", aws::parameter(cx, parameter).await).await?;
    if value.is_none() {
        let reason = format!("AWS publishes no such image parameter in {}. Check the path and the version", cx.region);
        subject.fail_if(parameter.starts_with("/aws/service/"), reason)?;
        warn_of_missing(diagnostics, subject, "the image's parameter");
    }
    Ok(value.filter(|value| value.starts_with("ami-")).ok_or(NotYetKnown)?)
}

/// That the instance types exist, and are of the image's architecture.
pub async fn boots_on<T>(
    cx: &Context,
    subject: &Draft<'_, T>,
    image: Image,
    mut types: Vec<String>,
    diagnostics: &mut Diagnostics,
) -> RuleResult {
    let name = if let Image::OfType(kind) = &image { format!("the image {kind}") } else { "the image".into() };
    let architecture = image.architecture(cx, subject, diagnostics).await?;
    if types.is_empty() {
        return Ok(());
    }
    types.sort();
    let described = list_once!(cx, cx.ec2().describe_instance_types().set_instance_types(types.to_aws()));
    let Some(described) = answer(cx, "the instance types", described.ignore_error("InvalidInstanceType", "")).await?
    else {
        let which = if let [only] = &types[..] { only.clone() } else { format!("one of {}", listed(&types)) };
        return subject.fail(format!("{which} is not an instance type that EC2 has in {}", cx.region));
    };
    let runs_it = |info: &InstanceTypeInfo| {
        let mut supported = info.processor_info.iter().flat_map(|processor| processor.supported_architectures());
        supported.any(|kind| kind.as_str() == architecture)
    };
    let misfits = listed(described.iter().filter(|info| !runs_it(info)).filter_map(InstanceTypeInfo::instance_type));
    subject.fail_if(
        !misfits.is_empty(),
        format!("no node of type {misfits} can start, because {name} is for {architecture}. Change one of the two"),
    )
}
