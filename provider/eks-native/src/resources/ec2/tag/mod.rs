//! `ec2:Tag`.

mod api;
mod schema;

use provider_core::{Deletion, Diagnostics, FindBy, Resource, Result, Stage, Update, check_each};
pub use schema::*;

use super::tags;
use crate::aws::{Aws, Context, TagChanges, filter, list};
use crate::resources::ids::split_id;
use crate::validation::{claim, id_is_free};

impl Resource for Tag {
    type Client = Aws;
    const TOKEN: &'static str = "ec2:Tag";
    const ID_FORM: &'static str = "RESOURCE_ID,KEY";
    const FIND_BY_INPUTS: FindBy<Self> = FindBy::Id(|inputs| id(&inputs.resource_id, &inputs.key));

    async fn validate(cx: &Context, stage: Stage<'_, Self>, diagnostics: &mut Diagnostics) {
        let Stage::Preflight(proposal) = stage else { return };
        check_each!(
            diagnostics,
            [{
                let (object, key) = (proposal.desired.resource_id().get()?, proposal.desired.key().get()?);
                id_is_free(cx, &proposal, &words(&object, &key), id(&object, &key), diagnostics).await
            }]
        );
    }

    async fn create(cx: &Context, inputs: &Self) -> Result<String> {
        let id = id(&inputs.resource_id, &inputs.key);
        let _turn = claim::<Self>(cx, &words(&inputs.resource_id, &inputs.key), &id).await?;
        put(cx, inputs).await?;
        Ok(id)
    }

    async fn read(cx: &Context, id: &str) -> Result<Option<Self>> {
        let (object, key) = split_id::<Self>(id, ',')?;
        // A filter would take some characters of the key for wildcards.
        let all = list!(cx, cx.ec2().describe_tags().filters(filter("resource-id", object)))?;
        let found = all.into_iter().find(|tag| tag.key() == Some(key) && tag.resource_id() == Some(object));
        Ok(found.map(|tag| Self {
            resource_id: object.to_owned(),
            key: key.to_owned(),
            value: tag.value.filter(|value| !value.is_empty()),
        }))
    }

    async fn update(cx: &Context, _: &str, update: Update<'_, Self>) -> Result<()> {
        if update.changed(|tag| &tag.value).is_some() { put(cx, update.desired).await } else { Ok(()) }
    }

    async fn delete(cx: &Context, id: &str, _: Deletion<'_, Self>) -> Result<()> {
        // Each kind of object has its own error for being gone, and the tag goes with it.
        let Some(Self { resource_id, key, .. }) = Self::read(cx, id).await? else { return Ok(()) };
        Ok(tags::change(cx, &[resource_id], &TagChanges { remove: vec![key], ..TagChanges::default() }).await?)
    }
}

async fn put(cx: &Context, Tag { resource_id, key, value }: &Tag) -> Result<()> {
    let set = [(key.clone(), value.clone().unwrap_or_default())].into();
    Ok(tags::change(cx, std::slice::from_ref(resource_id), &TagChanges { set, remove: Vec::new() }).await?)
}

fn id(object: &str, key: &str) -> String {
    format!("{object},{key}")
}

fn words(object: &str, key: &str) -> String {
    format!("the tag {key} of {object}")
}
