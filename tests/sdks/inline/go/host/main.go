// Command host stands in for Pulumi's Node.js, Python and Go language hosts, which are in no package that the tests
// can install. It runs no program and installs nothing. It answers `pulumi convert` and `pulumi package add` with
// Pulumi's own generator for the language in its file's name.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	golang "github.com/pulumi/pulumi/pkg/v3/codegen/go"
	"github.com/pulumi/pulumi/pkg/v3/codegen/nodejs"
	"github.com/pulumi/pulumi/pkg/v3/codegen/pcl"
	"github.com/pulumi/pulumi/pkg/v3/codegen/python"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
	rpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"
)

var language = strings.TrimPrefix(filepath.Base(os.Args[0]), "pulumi-language-")

type host struct {
	rpc.UnimplementedLanguageRuntimeServer
}

func main() {
	server, err := rpcutil.ServeWithOptions(rpcutil.ServeOptions{Init: func(server *grpc.Server) error {
		rpc.RegisterLanguageRuntimeServer(server, host{})
		return nil
	}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(server.Port)
	if err := <-server.Done; err != nil {
		log.Fatal(err)
	}
}

func (host) GetPluginInfo(context.Context, *emptypb.Empty) (*rpc.PluginInfo, error) {
	return &rpc.PluginInfo{}, nil
}

func (host) GetRequiredPackages(context.Context, *rpc.GetRequiredPackagesRequest) (*rpc.GetRequiredPackagesResponse, error) {
	return &rpc.GetRequiredPackagesResponse{}, nil
}

func (host) GenerateProject(_ context.Context, request *rpc.GenerateProjectRequest) (*rpc.GenerateProjectResponse, error) {
	loader, err := schema.NewLoaderClient(request.LoaderTarget)
	if err != nil {
		return nil, err
	}
	program, diagnostics, err := pcl.BindDirectory(request.SourceDirectory, schema.NewCachedLoader(loader))
	if len(diagnostics) > 0 {
		return nil, diagnostics
	}
	if err != nil {
		return nil, err
	}
	var project workspace.Project
	if err := json.Unmarshal([]byte(request.Project), &project); err != nil {
		return nil, err
	}
	if language == "go" {
		err = golang.GenerateProject(request.TargetDirectory, project, program, nil)
	} else {
		err = nodejs.GenerateProject(request.TargetDirectory, project, program, nil, false, "nodejs")
	}
	return &rpc.GenerateProjectResponse{}, err
}

func (host) GeneratePackage(_ context.Context, request *rpc.GeneratePackageRequest) (*rpc.GeneratePackageResponse, error) {
	loader, err := schema.NewLoaderClient(request.LoaderTarget)
	if err != nil {
		return nil, err
	}
	var spec schema.PackageSpec
	if err := json.Unmarshal([]byte(request.Schema), &spec); err != nil {
		return nil, err
	}
	pkg, diagnostics, err := schema.BindSpec(spec, loader, schema.ValidationOptions{})
	if len(diagnostics) > 0 {
		return nil, diagnostics
	}
	if err != nil {
		return nil, err
	}
	var files map[string][]byte
	switch language {
	case "go":
		files, err = golang.GeneratePackage("host", pkg, nil)
	case "python":
		files, err = python.GeneratePackage("host", pkg, nil, loader)
	default:
		files, err = nodejs.GeneratePackage("host", pkg, nil, nil, request.Local, loader)
	}
	if err != nil {
		return nil, err
	}
	return &rpc.GeneratePackageResponse{}, write(request.Directory, files)
}

func write(folder string, files map[string][]byte) error {
	for name, contents := range files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, contents, 0o644); err != nil {
			return err
		}
	}
	return nil
}

func (host) Link(context.Context, *rpc.LinkRequest) (*rpc.LinkResponse, error) {
	return &rpc.LinkResponse{}, nil
}

func (host) InstallDependencies(*rpc.InstallDependenciesRequest, rpc.LanguageRuntime_InstallDependenciesServer) error {
	return nil
}
