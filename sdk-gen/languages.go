package main

import (
	"github.com/hashicorp/hcl/v2"
	dotnet "github.com/pulumi/pulumi-dotnet/pulumi-language-dotnet/v3/codegen"
	"github.com/pulumi/pulumi-java/pkg/codegen/java"
	golang "github.com/pulumi/pulumi/pkg/v3/codegen/go"
	"github.com/pulumi/pulumi/pkg/v3/codegen/nodejs"
	"github.com/pulumi/pulumi/pkg/v3/codegen/pcl"
	"github.com/pulumi/pulumi/pkg/v3/codegen/python"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

// language is one of Pulumi's generators, for packages and for programs.
type language struct {
	name            string // of its folder
	fence           string // the label of its code blocks, by which its generator keeps them
	programFile     string
	generatePackage func(*schema.Package) (files, error)
	generateProgram func(*pcl.Program) (map[string][]byte, hcl.Diagnostics, error)
}

var languages = []language{
	{"nodejs", "typescript", "index.ts", nodejsPackage, nodejs.GenerateProgram},
	{"python", "python", "__main__.py", pythonPackage, python.GenerateProgram},
	{"go", "go", "main.go", goPackage, golang.GenerateProgram},
	{"dotnet", "csharp", "Program.cs", dotnetPackage, dotnet.GenerateProgram},
	{"java", "java", "MyStack.java", javaPackage, java.GenerateProgram},
}
