//! Whether instances can boot their image.

use aws_sdk_ec2::types::InstanceTypeInfo;
use provider_core::{Draft, Verdict};

use crate::aws::{self, Context, call};
use crate::formats::listed;

pub enum Image {
    /// One that EKS chooses, by its `amiType`.
    OfType(String),
    /// What a launch template has as its `imageId`.
    Named(String),
}

/// Warns on `subject` of the instance types that are of another architecture than the image.
pub async fn fits<T>(cx: &Context, subject: &Draft<'_, T>, image: Image, instance_types: Vec<String>) -> Verdict {
    if instance_types.is_empty() {
        return Ok(());
    }
    let (name, architecture) = match image {
        Image::OfType(kind) if kind.contains("ARM_64") => (kind, "arm64".to_owned()),
        Image::OfType(kind) if kind.contains("x86_64") => (kind, "x86_64".to_owned()),
        Image::Named(id) if id.starts_with("ami-") => {
            let found = call!(cx, cx.ec2().describe_images().image_ids(&id))?.images.into_iter().flatten().next();
            let Some(architecture) = found.and_then(|image| image.architecture) else { return Ok(()) };
            (id, architecture.to_string())
        }
        // A `resolve:ssm:` name stands for whatever the parameter holds at each launch.
        Image::OfType(_) | Image::Named(_) => return Ok(()),
    };
    let runs_it = |info: &InstanceTypeInfo| {
        let mut supported = info.processor_info.iter().flat_map(|processor| processor.supported_architectures());
        supported.any(|kind| kind.as_str() == architecture)
    };
    let described = aws::instance_types(cx, instance_types).await?;
    let misfits = described.iter().filter(|info| !runs_it(info)).filter_map(InstanceTypeInfo::instance_type);
    let misfits = listed(misfits);
    subject.warn_if(
        !misfits.is_empty(),
        format!(
            "no node of type {misfits} can start, because the image {name} is for {architecture}. Change one of the two"
        ),
    )
}
