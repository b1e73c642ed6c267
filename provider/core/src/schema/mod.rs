//! The package schema, from which Pulumi generates the SDKs. All of it is read off the shapes.

mod names;
mod prose;
mod types;

use serde_json::{Map, Value as Json, json};
use types::{Side, Types};

use crate::lifecycle::ResourceType;
use crate::{Client, Provider};

impl<C: Client> Provider<C> {
    pub fn schema(&self) -> Json {
        let package = self.package.name;
        let mut types = Types::new(package);
        let token = |local: &str| format!("{package}:{local}");

        let resources: Map<_, _> = self.resources.iter().map(|r| (token(r.token), resource(r, &mut types))).collect();
        let functions: Map<_, _> = (self.functions.iter())
            .map(|function| {
                let name = names::capitalised(function.token);
                let inputs = types.object(&function.arguments, &name, Side::Input);
                let outputs = types.object(&function.result, &name, Side::Output);
                let description = prose::of_object(&function.arguments);
                (token(function.token), json!({"description": description, "inputs": inputs, "outputs": outputs}))
            })
            .collect();
        let settings = types.object(&self.config, "index:Provider", Side::Input)["properties"].take();

        let mut schema = Json::Object((self.package.metadata)());
        schema["name"] = package.into();
        schema["version"] = self.package.version.into();
        schema["config"] = json!({"variables": settings});
        schema["provider"] = json!({"description": prose::of_object(&self.config), "inputProperties": settings});
        schema["resources"] = resources.into();
        schema["functions"] = functions.into();
        schema["types"] = types.finish();
        schema
    }
}

fn resource<C>(resource: &ResourceType<C>, types: &mut Types) -> Json {
    let mut inputs = types.object(&resource.shape, resource.token, Side::Input);
    let mut spec = types.object(&resource.shape, resource.token, Side::Output);
    let import = format!("pulumi import {}:{} NAME {}", types.package, resource.token, resource.id_form);
    spec["description"] = format!("{}\n\n## Import\n\n```sh\n{import}\n```", prose::of_object(&resource.shape)).into();
    spec["inputProperties"] = inputs["properties"].take();
    if let Some(required) = inputs.get_mut("required") {
        spec["requiredInputs"] = required.take();
    }
    if let Some(tripwire) = resource.tripwire {
        spec["aliases"] = json!([{"type": tripwire.token}]);
    }
    spec
}
