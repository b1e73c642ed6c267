//! The package schema, from which Pulumi generates the SDKs. All of it is read off the shapes.

mod names;
mod prose;
mod types;

use serde_json::{Map, Value as Json, json};
use types::{Side, Types};

use crate::lifecycle::ResourceType;
use crate::shape::Shape;
use crate::{Client, Provider};

impl<C: Client> Provider<C> {
    pub fn schema(&self) -> Json {
        let package = self.package.name;
        let mut types = Types::new(package);
        let token = |local: &str| format!("{package}:{local}");

        let mut resources: Map<_, _> =
            self.resources.iter().map(|r| (token(r.token), resource(r, &mut types))).collect();
        let mut functions: Map<_, _> = (self.functions.iter())
            .map(|f| (token(f.token), function(&f.arguments, &f.result, &names::capitalised(f.token), &mut types)))
            .collect();
        for component in &self.components {
            types.component = Some(component.token);
            let mut spec = with_inputs(&component.inputs, &component.outputs, component.token, &mut types);
            spec["isComponent"] = true.into();
            for method in self.methods.iter().filter(|method| method.component == component.token) {
                let name = format!("{}{}", component.token, names::pascal_case(method.name));
                let mut function = function(&method.arguments, &method.result, &name, &mut types);
                function["inputs"]["properties"]["__self__"] =
                    json!({"$ref": format!("#/resources/{}", token(component.token)), "description": "The component."});
                let required = function["inputs"]["required"].as_array().into_iter().flatten().cloned();
                function["inputs"]["required"] = required.chain(["__self__".into()]).collect();
                spec["methods"][method.name] = token(&method.token).into();
                functions.insert(token(&method.token), function);
            }
            resources.insert(token(component.token), spec);
        }
        types.component = None;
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

fn function(arguments: &Shape, result: &Shape, name: &str, types: &mut Types) -> Json {
    let (inputs, outputs) = (types.object(arguments, name, Side::Input), types.object(result, name, Side::Output));
    json!({"description": prose::of_object(arguments), "inputs": inputs, "outputs": outputs})
}

fn resource<C>(resource: &ResourceType<C>, types: &mut Types) -> Json {
    let mut spec = with_inputs(&resource.shape, &resource.shape, resource.token, types);
    let import = format!("pulumi import {}:{} NAME {}", types.package, resource.token, resource.id_form);
    spec["description"] = format!("{}\n\n## Import\n\n```sh\n{import}\n```", prose::of_object(&resource.shape)).into();
    if let Some(foreign_state_guard) = resource.foreign_state_guard {
        spec["aliases"] = json!([{"type": foreign_state_guard.token}]);
    }
    spec
}

/// What resources and components have in common.
fn with_inputs(inputs: &Shape, outputs: &Shape, token: &str, types: &mut Types) -> Json {
    let mut input_spec = types.object(inputs, token, Side::Input);
    let mut spec = types.object(outputs, token, Side::Output);
    spec["description"] = prose::of_object(inputs).into();
    spec["inputProperties"] = input_spec["properties"].take();
    if let Some(required) = input_spec.get_mut("required") {
        spec["requiredInputs"] = required.take();
    }
    spec
}
