package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/blang/semver"
	"github.com/hashicorp/hcl/v2"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

// bind validates the schema, after adding each example to the description of the resource with that token.
// A warning is an error here: it means that some language would get less than the schema says.
func bind(schemaJSON []byte, examples map[string]string) (*schema.Package, error) {
	var spec schema.PackageSpec
	if err := json.Unmarshal(schemaJSON, &spec); err != nil {
		return nil, fmt.Errorf("reading the schema: %w", err)
	}
	if err := restoreTypes(&spec); err != nil {
		return nil, err
	}
	for token, example := range examples {
		resource, found := spec.Resources[token]
		if !found {
			return nil, fmt.Errorf("there is a usage example for %s, but no such resource", token)
		}
		resource.Description += "\n\n" + example
		spec.Resources[token] = resource
	}

	// This makes the generators write what a release needs, such as go.mod and version.txt.
	if spec.Meta == nil {
		spec.Meta = &schema.MetadataSpec{}
	}
	spec.Meta.SupportPack = true

	pkg, diagnostics, err := schema.BindSpec(spec, loader{}, schema.ValidationOptions{})
	if err != nil {
		return nil, err
	}
	if len(diagnostics) > 0 {
		return nil, fmt.Errorf("the schema is not valid: %w", allOf(diagnostics))
	}
	return pkg, nil
}

// restoreTypes gives their true types to the properties that the schema leaves untyped for the sake of
// Pulumi's Node.js generator. mendImports does the rest.
func restoreTypes(spec *schema.PackageSpec) error {
	var objects []map[string]schema.PropertySpec
	for _, resource := range spec.Resources {
		objects = append(objects, resource.Properties)
	}
	for _, object := range spec.Types {
		objects = append(objects, object.Properties)
	}
	for _, properties := range objects {
		for name, property := range properties {
			if exact, found := property.Language["sdk-gen"]; found {
				if err := json.Unmarshal(exact, &property.TypeSpec); err != nil {
					return fmt.Errorf("reading the type of %s: %w", name, err)
				}
				properties[name] = property
			}
		}
	}
	return nil
}

// loader knows at most our own package, so generation starts no plugin and needs no network.
type loader struct{ own *schema.Package }

func (l loader) LoadPackage(name string, _ *semver.Version) (*schema.Package, error) {
	switch {
	case name == schema.DefaultPulumiPackage.Name:
		return schema.DefaultPulumiPackage, nil
	case l.own != nil && name == l.own.Name:
		return l.own, nil
	default:
		return nil, fmt.Errorf("the SDKs may not depend on the package %q", name)
	}
}

func (l loader) LoadPackageV2(_ context.Context, wanted *schema.PackageDescriptor) (*schema.Package, error) {
	return l.LoadPackage(wanted.Name, wanted.Version)
}

// allOf joins the diagnostics, whose own message shows only the first.
func allOf(diagnostics hcl.Diagnostics) error {
	all := make([]error, len(diagnostics))
	for i, diagnostic := range diagnostics {
		all[i] = diagnostic
	}
	return errors.Join(all...)
}
