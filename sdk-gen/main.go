// Command sdk-gen generates the SDKs from the provider's schema with Pulumi's own generators.
//
// It writes one package a language to OUT/LANGUAGE, and the usage examples that it puts into their
// documentation to OUT/usage/LANGUAGE, where the tests compile them.
package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
)

func main() {
	schemaPath := flag.String("schema", "schema.json", "the provider's schema")
	out := flag.String("out", "sdk", "the folder to write to")
	flag.Parse()

	if err := generate(*schemaPath, *out); err != nil {
		fmt.Fprintln(os.Stderr, "sdk-gen:", err)
		os.Exit(1)
	}
}

func generate(schemaPath, out string) error {
	schemaJSON, err := os.ReadFile(schemaPath)
	if err != nil {
		return err
	}
	usages, err := readUsages()
	if err != nil {
		return err
	}
	for _, language := range languages {
		if err := generateLanguage(language, schemaJSON, usages, out); err != nil {
			return fmt.Errorf("%s: %w", language.name, err)
		}
	}
	return nil
}

func generateLanguage(language language, schemaJSON []byte, usages []usage, out string) error {
	// Generators change the package that they are given, so each step binds its own.
	plain, err := bind(schemaJSON, nil)
	if err != nil {
		return err
	}
	examples := map[string]string{}
	programs := files{}
	for _, usage := range usages {
		source, err := usage.translate(plain, language)
		if err != nil {
			return fmt.Errorf("%s: %w", usage.path, err)
		}
		examples[usage.token(plain.Name)] = usage.markdown(language, source)
		programs[filepath.Join(usage.module, usage.resource, language.programFile)] = source
	}
	if err := programs.replace(filepath.Join(out, "usage", language.name)); err != nil {
		return err
	}

	documented, err := bind(schemaJSON, examples)
	if err != nil {
		return err
	}
	sdk, err := language.generatePackage(documented)
	if err != nil {
		return err
	}
	return sdk.replace(filepath.Join(out, language.name))
}
