package main

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/codegen/hcl2/syntax"
	"github.com/pulumi/pulumi/pkg/v3/codegen/pcl"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

//go:embed usage
var usageFiles embed.FS

// usage is the example for one resource: usage/MODULE/RESOURCE.pp, in Pulumi's intermediate language.
// Its first line is a comment that says what it shows. Where a generator writes code that does not compile,
// a further line `// LANGUAGE: OLD => NEW` corrects it.
type usage struct {
	path, module, resource, title string
	source                        []byte
	corrections                   []correction
}

type correction struct{ language, old, new string }

var correctionLine = regexp.MustCompile(`(?m)^// (\w+): (.+) => (.+)\n`)

func readUsages() ([]usage, error) {
	paths, err := fs.Glob(usageFiles, "usage/*/*.pp")
	if err != nil {
		return nil, err
	}
	var usages []usage
	for _, file := range paths {
		text, err := usageFiles.ReadFile(file)
		if err != nil {
			return nil, err
		}
		firstLine, source, _ := bytes.Cut(text, []byte("\n"))
		title, isComment := strings.CutPrefix(string(firstLine), "// ")
		if !isComment {
			return nil, fmt.Errorf("%s must start with a comment that says what it shows", file)
		}
		var corrections []correction
		for _, match := range correctionLine.FindAllStringSubmatch(string(source), -1) {
			corrections = append(corrections, correction{match[1], match[2], match[3]})
		}
		usages = append(usages, usage{
			path:        file,
			module:      path.Base(path.Dir(file)),
			resource:    strings.TrimSuffix(path.Base(file), ".pp"),
			title:       title,
			source:      correctionLine.ReplaceAll(source, nil),
			corrections: corrections,
		})
	}
	return usages, nil
}

func (u usage) token(packageName string) string {
	return packageName + ":" + u.module + ":" + u.resource
}

// translate checks the example against the schema and returns it as a program in the language.
func (u usage) translate(pkg *schema.Package, language language) ([]byte, error) {
	parser := syntax.NewParser()
	if err := parser.ParseFile(bytes.NewReader(u.source), u.path); err != nil {
		return nil, err
	}
	if len(parser.Diagnostics) > 0 {
		return nil, allOf(parser.Diagnostics)
	}
	program, diagnostics, err := pcl.BindProgram(parser.Files, pcl.Loader(loader{pkg}))
	if len(diagnostics) > 0 {
		return nil, allOf(diagnostics)
	}
	if err != nil {
		return nil, err
	}
	generated, diagnostics, err := language.generateProgram(program)
	if len(diagnostics) > 0 {
		return nil, allOf(diagnostics)
	}
	if err != nil {
		return nil, err
	}
	source, found := generated[language.programFile]
	if !found {
		return nil, fmt.Errorf("the generator wrote no %s", language.programFile)
	}
	return u.correct(source, language)
}

func (u usage) correct(source []byte, language language) ([]byte, error) {
	for _, c := range u.corrections {
		if c.language != language.name {
			continue
		}
		if !bytes.Contains(source, []byte(c.old)) {
			return nil, fmt.Errorf("there is no %q to correct", c.old)
		}
		source = bytes.ReplaceAll(source, []byte(c.old), []byte(c.new))
	}
	return source, nil
}

func (u usage) markdown(language language, source []byte) string {
	return fmt.Sprintf("## Example Usage\n\n%s\n\n```%s\n%s\n```\n", u.title, language.fence, bytes.TrimSpace(source))
}
