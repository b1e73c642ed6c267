package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
)

// TestMain previews or deploys the example, to which example.go links, through the Automation API.
// It is the one way to give a main package another entry point without editing it.
// A preview writes the number of steps of each kind to changes.json.
func TestMain(*testing.M) {
	if err := drive(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func drive(ctx context.Context, operation string) error {
	stack, err := auto.SelectStackInlineSource(ctx, "test", "quickstart-go", program, auto.WorkDir("."))
	if err != nil {
		return err
	}
	if operation == "up" {
		_, err := stack.Up(ctx)
		return err
	}
	preview, err := stack.Preview(ctx)
	if err != nil {
		return err
	}
	changes, err := json.Marshal(preview.ChangeSummary)
	if err != nil {
		return err
	}
	return os.WriteFile("changes.json", changes, 0o644)
}
