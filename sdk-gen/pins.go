//go:build pins

package main

// The tests build the Go SDK with this module's dependencies and run it through the Automation API.
// The import keeps that API's own dependencies pinned here.
import _ "github.com/pulumi/pulumi/sdk/v3/go/auto"
