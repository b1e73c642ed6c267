//! `ec2:LaunchTemplate`.

mod api;
mod devices;
mod disk_tags;
mod mapping;
mod options;
mod schema;
mod spellings;
mod validate;

use aws_sdk_ec2::types as sdk;
pub use devices::*;
pub use disk_tags::{add_default_disk_tags, hide_default_disk_tags};
pub use mapping::from_aws;
pub use options::*;
use provider_core::diff::Change;
use provider_core::{
    Deletion, Diagnostics, Error, FindBy, Lookup, Path, Question, Resource, Result, RuleError, Stage, Update, Value,
};
pub use schema::*;
pub use spellings::*;

use super::{arn, tags};
use crate::aws::{self, Aws, Context, Outcome, call, describe, idempotency_token, list, required};
use crate::formats::{survives_generation, user_data};
use crate::network::needs_public_address;

impl Resource for LaunchTemplate {
    type Client = Aws;
    const TOKEN: &'static str = "ec2:LaunchTemplate";
    const ID_FORM: &'static str = "lt-ID";
    const FIND_BY_INPUTS: FindBy<Self> = FindBy::Search(|cx, inputs| Box::pin(find(cx, inputs)));
    const LOOKUPS: &'static [Lookup<Aws>] = &[
        Lookup {
            option: Self::NAMES.public_address_for,
            fills: || {
                Path::of(Self::NAMES.network_interfaces)
                    .index(0)
                    .key(NetworkInterface::NAMES.associate_public_ip_address)
            },
            ask: |cx, question| Box::pin(needs_public_address(cx, question)),
        },
        Lookup {
            option: Self::NAMES.root_device_of,
            fills: || Path::of(Self::NAMES.block_device_mappings).index(0).key(BlockDeviceMapping::NAMES.device_name),
            ask: |cx, question| Box::pin(root_device(cx, question)),
        },
    ];

    async fn validate(cx: &Context, stage: Stage<'_, Self>, diagnostics: &mut Diagnostics) {
        validate::validate(cx, stage, diagnostics).await;
    }

    async fn create(cx: &Context, inputs: &Self) -> Result<String> {
        let data = version_data(cx, inputs, inputs.user_data.as_deref(), inputs.image_parameter.as_deref()).await?;
        let request = (cx.ec2().create_launch_template())
            .client_token(idempotency_token())
            .launch_template_name(&inputs.name)
            .set_version_description(inputs.description.clone())
            .launch_template_data(never_empty(data))
            .set_tag_specifications(tags::at_creation(sdk::ResourceType::LaunchTemplate, &inputs.tags));
        let Some(reply) = call!(cx, request).ignore_error("InvalidLaunchTemplateName.AlreadyExistsException", "")?
        else {
            let id = find(cx, inputs).await?;
            return Err(cx
                .collision(&format!("the launch template {}", inputs.name), &required(id, "its ID")?)
                .definite());
        };
        show(cx, reply.warning).await;
        required(reply.launch_template.and_then(|template| template.launch_template_id), "the template's ID")
    }

    async fn read(cx: &Context, id: &str) -> Result<Option<Self>> {
        let found = list!(cx, cx.ec2().describe_launch_templates().launch_template_ids(id)).not_found_ok()?;
        let Some(template) = found.into_iter().flatten().next() else { return Ok(None) };
        // By number, so that the data and `latestVersion` agree even if a version is being made.
        let latest = required(template.latest_version_number, "the template's latest version")?;
        let request = cx.ec2().describe_launch_template_versions().launch_template_id(id).versions(latest.to_string());
        let Some(versions) = list!(cx, request).not_found_ok()? else { return Ok(None) };
        let version = required(versions.into_iter().next(), "the template's latest version")?;
        Ok(Some(Self {
            tags: tags::from_aws(cx, template.tags()),
            name: required(template.launch_template_name, "the template's name")?,
            description: version.version_description.filter(|text| !text.is_empty()),
            default_version: template.default_version_number.map(|number| number as i32),
            latest_version: latest as i32,
            arn: arn(cx, "launch-template", id).await?,
            ..version.launch_template_data.as_ref().map(mapping::from_aws).unwrap_or_default()
        }))
    }

    async fn update(cx: &Context, id: &str, update: Update<'_, Self>) -> Result<()> {
        let Update { observed, desired, inputs, previewed, .. } = update;
        tags::update(cx, id, &observed.tags, &desired.tags).await?;

        let made = make_version(cx, id, &update).await?;
        // An update that was cut short may have made its version already.
        let newest = made.or(previewed.iter().any(is_of_version).then_some(observed.latest_version));
        let follows = inputs.default_version.is_none() && inputs.update_default_version != Some(false);
        let default = if follows { newest } else { desired.default_version };
        if let Some(version) = default.filter(|version| Some(*version) != observed.default_version) {
            let request = cx.ec2().modify_launch_template().client_token(idempotency_token()).launch_template_id(id);
            let modified = call!(cx, request.default_version(version.to_string()));
            modified.ignore_error("InvalidLaunchTemplateId.VersionNotFound", "")?.ok_or_else(|| {
                let latest = made.unwrap_or(observed.latest_version);
                Error::new(format!("defaultVersion: the template has no version {version}. Its latest is {latest}"))
            })?;
        }
        Ok(())
    }

    async fn delete(cx: &Context, id: &str, _: Deletion<'_, Self>) -> Result<()> {
        call!(cx, cx.ec2().delete_launch_template().launch_template_id(id)).not_found_ok()?;
        Ok(())
    }

    fn apply_keep_options(previous: &Value, inputs: &mut Value) {
        disk_tags::keep_until_next_version(previous, inputs);
    }

    fn into_import_inputs(mut self) -> Self {
        let as_sent = |text: &String| encoded(&user_data::normalised(text));
        if self.user_data.as_ref().filter(|text| survives_generation(text)).map(as_sent) == self.user_data_base64 {
            self.user_data_base64 = None;
        } else {
            self.user_data = None;
        }
        self.default_version.take_if(|version| *version == self.latest_version);
        self
    }
}

async fn find(cx: &Context, inputs: &LaunchTemplate) -> Result<Option<String>> {
    let found = list!(cx, cx.ec2().describe_launch_templates().launch_template_names(&inputs.name));
    Ok(found.not_found_ok()?.into_iter().flatten().find_map(|template| template.launch_template_id))
}

pub fn is_of_version(change: &Change) -> bool {
    ![LaunchTemplate::NAMES.tags, LaunchTemplate::NAMES.default_version].contains(&change.path.property())
}

/// Makes a version if the desired data differs from the latest, and gives its number.
async fn make_version(cx: &Context, id: &str, update: &Update<'_, LaunchTemplate>) -> Result<Option<i32>> {
    let Update { observed, desired, inputs, .. } = *update;
    let new_text = update.changed(|template| &template.user_data).and_then(Option::as_deref);
    let asks_for_image =
        (&observed.image_parameter, &observed.image_revision) != (&desired.image_parameter, &desired.image_revision);
    let mut data =
        version_data(cx, desired, new_text, desired.image_parameter.as_deref().filter(|_| asks_for_image)).await?;
    if data == mapping::to_aws(observed) && observed.description == desired.description {
        return Ok(None);
    }
    // EKS refuses a template that has this setting, even at its default.
    data.instance_initiated_shutdown_behavior.take_if(|behavior| {
        *behavior == sdk::ShutdownBehavior::Stop && inputs.instance_initiated_shutdown_behavior.is_none()
    });
    // With a source version, whatever was taken out of the program would be inherited.
    let request = (cx.ec2().create_launch_template_version())
        .client_token(idempotency_token())
        .launch_template_id(id)
        .set_version_description(desired.description.clone())
        .launch_template_data(never_empty(data));
    let reply = call!(cx, request)?;
    show(cx, reply.warning).await;
    let number = reply.launch_template_version.and_then(|version| version.version_number);
    Ok(Some(required(number, "the new version's number")? as i32))
}

/// The template's data, with this text as the user data and the image that this parameter names, where they are given.
async fn version_data(
    cx: &Context,
    template: &LaunchTemplate,
    text: Option<&str>,
    parameter: Option<&str>,
) -> Result<sdk::RequestLaunchTemplateData> {
    let mut data = mapping::to_aws(template);
    if let Some(text) = text {
        data.user_data = Some(encoded(text));
    }
    if let Some(parameter) = parameter {
        data.image_id = Some(image_named_by(cx, parameter).await?);
    }
    Ok(data)
}

fn encoded(text: &str) -> String {
    user_data::encode(&user_data::bytes_of(text))
}

/// EC2 refuses data without any member. Empty user data is one, and means nothing.
fn never_empty(data: sdk::RequestLaunchTemplateData) -> sdk::RequestLaunchTemplateData {
    let empty = sdk::RequestLaunchTemplateData::builder();
    if data == empty.clone().build() { empty.user_data("").build() } else { data }
}

async fn image_named_by(cx: &Context, parameter: &str) -> Result<String> {
    let value = aws::parameter(cx, parameter).await?.ok_or_else(|| {
        Error::new(format!("imageParameter: there is no SSM parameter {parameter} in {}", cx.region))
            .advise("Check the path, and that the image is published for that Kubernetes version")
    })?;
    IMAGE_ID.read(&value).map_err(|_| {
        Error::new(format!("imageParameter: the SSM parameter {parameter} does not hold an image's ID"))
            .advise("Those that AWS publishes end in /image_id")
    })
}

/// An image that has been deregistered tells nothing any longer, and its instances still boot as they did.
async fn root_device(cx: &Context, Question { now, held, .. }: Question<'_>) -> Result<Value, RuleError> {
    let image = describe::image(cx, &now.typed::<String>().get()?).await?;
    Ok(Value::from(image.and_then(|image| image.root_device_name)).or(held).or("/dev/xvda"))
}

/// EC2 stores data that cannot launch an instance, and only warns.
async fn show(cx: &Context, warning: Option<sdk::ValidationWarning>) {
    for error in warning.iter().flat_map(sdk::ValidationWarning::errors) {
        let (code, message) = (error.code().unwrap_or_default(), error.message().unwrap_or_default());
        cx.warn(format!("EC2 saved this version, but launching from it may fail with {code}: {message}")).await;
    }
}
