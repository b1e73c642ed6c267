package main

// Each function here runs one of Pulumi's generators and adds what it leaves to a release pipeline.

import (
	"bytes"
	"embed"
	"fmt"
	"net/http"

	dotnet "github.com/pulumi/pulumi-dotnet/pulumi-language-dotnet/v3/codegen"
	"github.com/pulumi/pulumi-java/pkg/codegen/java"
	golang "github.com/pulumi/pulumi/pkg/v3/codegen/go"
	"github.com/pulumi/pulumi/pkg/v3/codegen/nodejs"
	"github.com/pulumi/pulumi/pkg/v3/codegen/python"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/pulumi/pulumi/sdk/v3"
	"golang.org/x/mod/modfile"
)

// tool is the name in each generated file's header.
const tool = "sdk-gen"

func nodejsPackage(pkg *schema.Package) (files, error) {
	generated, err := nodejs.GeneratePackage(tool, pkg, nil, nil, false, nil)
	if err != nil {
		return nil, err
	}
	for name, source := range generated {
		generated[name] = mendImports(source)
	}
	// bin/ is what gets published, and the code in it reads its version from a manifest beside it.
	compile, assemble := `"build": "tsc"`, `"build": "tsc && cp package.json README.md bin/"`
	if !bytes.Contains(generated["package.json"], []byte(compile)) {
		return nil, fmt.Errorf("package.json no longer has %s", compile)
	}
	generated["package.json"] = bytes.Replace(generated["package.json"], []byte(compile), []byte(assemble), 1)
	return generated, nil
}

func pythonPackage(pkg *schema.Package) (files, error) {
	// pyproject.toml names a README that the generator does not write.
	generated, err := python.GeneratePackage(tool, pkg, nil, nil)
	if err != nil {
		return nil, err
	}
	generated["README.md"] = []byte(pkg.Description + "\n")
	return generated, nil
}

func goPackage(pkg *schema.Package) (files, error) {
	generated, err := golang.GeneratePackage(tool, pkg, nil)
	if err != nil {
		return nil, err
	}
	// The generator requires a release of Pulumi's SDK that is too old for the code that it writes.
	module, err := modfile.Parse("go.mod", generated["go.mod"], nil)
	if err != nil {
		return nil, err
	}
	if err := module.AddRequire("github.com/pulumi/pulumi/sdk/v3", "v"+sdk.Version.String()); err != nil {
		return nil, err
	}
	generated["go.mod"], err = module.Format()
	return generated, err
}

//go:embed logo.png
var logo embed.FS

func dotnetPackage(pkg *schema.Package) (files, error) {
	// The generator downloads the package's icon with the default client, so that client is given ours.
	http.DefaultClient.Transport = http.NewFileTransportFS(logo)
	pkg.LogoURL = "file:///logo.png"
	return dotnet.GeneratePackage(tool, pkg, nil, nil)
}

func javaPackage(pkg *schema.Package) (files, error) {
	return java.GeneratePackage(tool, pkg, nil, nil, false, false)
}
