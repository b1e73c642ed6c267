//! Which image a group's machines boot. This asks EC2 what the instance types are.

use aws_sdk_ec2::types::Image;
use provider_core::component::{Input, Output, Sources};
use provider_core::{NotYetKnown, Result, RuleError, Value, computed, computed_async};

use super::Machines;
use super::inputs::MachineFields;
use crate::aws::{self, Context, describe};
use crate::nodes::image::{Accelerator, Hardware, OperatingSystem, Parameters};
use crate::validation::parent::Parent;

/// How a launch template names its image. With the default it names none, and EKS chooses.
#[derive(Default)]
pub struct TemplateImage {
    pub id: Input<String>,
    /// The template resolves this parameter of SSM, and holds the result until it or `revision` changes.
    pub parameter: Input<String>,
    pub revision: Input<String>,
}

impl Machines<'_> {
    /// The type of image that is given, or that suits these instance types.
    pub async fn ami_type(&self, cx: &Context, instance_types: &Output<Vec<String>>) -> Result<Output<String>> {
        let inputs = &self.inputs;
        let hardware = (!inputs.ami_type().is_given()).then(|| vec![Value::from(instance_types), inputs.gpu().into()]);
        computed_async!([self.system_sources(), hardware], |sources| match sources.get(&inputs.ami_type())? {
            Some(given) => given,
            None => {
                let mut hardware = Hardware::shared_by(&aws::instance_types(cx, sources.get(instance_types)?).await?)?;
                hardware.accelerator.take_if(|_| !self.defaults().detects_accelerators);
                if sources.get(&inputs.gpu())? == Some(true) {
                    hardware.accelerator.get_or_insert(Accelerator::Nvidia);
                }
                hardware.ami_type(self.system(sources)?.unwrap_or(OperatingSystem::Al2023))?.to_owned()
            }
        })
    }

    /// The image that is given, or the one that EKS recommends for these instance types.
    pub async fn image(&self, cx: &Context, instance_types: &Output<Vec<String>>) -> Result<TemplateImage> {
        if self.inputs.ami_id().is_given() {
            return Ok(TemplateImage { id: self.inputs.ami_id().into(), ..Default::default() });
        }
        let ami_type = self.ami_type(cx, instance_types).await?;
        // The version of a cluster that is yet to be made may be unknown here, and still be foreseen.
        if let (Ok(kind), Err(NotYetKnown)) = (ami_type.peek(), self.version().peek())
            && let Ok(cluster) = self.cluster.name().peek()
            && !self.inputs.version().is_given()
            && let Ok(cluster) = Parent::named(cx, cluster).await
            && let Ok(version) = cluster.version(cx).await
        {
            Parameters::of(&kind, &version)?;
        }
        self.recommended_image(&ami_type)
    }

    pub fn recommended_image(&self, ami_type: &Output<String>) -> Result<TemplateImage> {
        let version = self.version();
        let parameter = computed!([ami_type, &version], |sources| {
            Parameters::of(&sources.get(ami_type)?, &sources.get(&version)?)?.image_id
        })?;
        Ok(TemplateImage { parameter, revision: self.inputs.image_revision().into(), ..Default::default() })
    }

    /// What EC2 says of the image that the program names by ID.
    pub(super) async fn own_image(&self, cx: &Context, sources: &Sources) -> Result<Option<Image>, RuleError> {
        let Some(id) = sources.get(&self.inputs.ami_id())?.filter(|id| id.starts_with("ami-")) else { return Ok(None) };
        Ok(cx.once(("image", &id), describe::image(cx, &id)).await?)
    }
}
